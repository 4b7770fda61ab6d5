package conf

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"
)

// mask stands in for a value that must not be shown.
const mask = "<redacted>"

// secretName reports whether a key or variable is named like a secret. It
// ignores case and punctuation, so apiKey, api.key and API_KEY are alike.
func secretName(name string) bool {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) })
	if len(words) == 0 {
		return false
	}
	joined, last := strings.Join(words, ""), words[len(words)-1]
	anywhere := []string{
		"secret", "password", "passwd", "passphrase",
		"accesskey", "accountkey", "apikey", "encryptionkey", "privatekey", "signingkey",
	}
	endings := []string{"token", "credential", "credentials", "authorization"}
	return last == "pass" || last == "pwd" ||
		slices.ContainsFunc(anywhere, func(s string) bool { return strings.Contains(joined, s) }) ||
		slices.ContainsFunc(endings, func(s string) bool { return strings.HasSuffix(joined, s) })
}

// secretValue reports whether a value carries a secret whatever its key: a URL
// with a password, or a setting such as -Ddb.password=x or API_TOKEN=x.
func secretValue(value string) bool {
	for field := range strings.FieldsFuncSeq(value, func(r rune) bool { return r <= ' ' || strings.ContainsRune(",;&?", r) }) {
		for rest := field; ; {
			name, after, ok := strings.Cut(rest, "=")
			if !ok {
				break
			}
			if after != "" && secretName(name) {
				return true
			}
			rest = after
		}
		if _, address, ok := strings.Cut(field, "://"); ok {
			if user, _, ok := strings.Cut(address, "@"); ok && hasPassword(user) {
				return true
			}
		}
	}
	return false
}

// hasPassword reports whether what precedes the @ of a URL is user:password,
// where the password may hold a slash, rather than host:port/path.
func hasPassword(s string) bool {
	user, password, ok := strings.Cut(s, ":")
	isPort := password != "" && password[0] != '/' && strings.HasPrefix(strings.TrimLeft(password, "0123456789"), "/")
	return ok && !isPort && !strings.Contains(user, "/")
}

// Secret reports whether key's value must not be shown: the key is named like
// a secret, or the value refers to such a key or variable, or holds a password.
func (c *Configuration) Secret(key string) bool {
	e, _ := c.lookup(key)
	raw, _ := c.Raw(key)
	return secretName(key) || e.borrowsSecret || secretValue(e.value) || secretValue(raw)
}

// Redacted returns every key with its expanded value, for logs and reports.
// Secret values are masked, and one that cannot be expanded is given as set.
func (c *Configuration) Redacted() map[string]string {
	shown := map[string]string{}
	for _, key := range c.Keys() {
		switch e, _ := c.lookup(key); {
		case c.Secret(key):
			shown[key] = mask
		case e.err != nil:
			shown[key] = c.raw[key]
		default:
			shown[key] = e.value
		}
	}
	return shown
}

// Format prints the redacted values under every verb, so that logging a
// Configuration gives nothing away.
func (c *Configuration) Format(f fmt.State, _ rune) {
	_, _ = io.WriteString(f, fmt.Sprint(c.Redacted()))
}

// Invalid returns the error for a value that its reader cannot use. It names
// the key, shows the value unless that is secret, and says what is wanted, such
// as "a number from 1 to 9".
func (c *Configuration) Invalid(key, want string) error {
	shown := mask
	if e, _ := c.lookup(key); !c.Secret(key) {
		shown = fmt.Sprintf("%.100q", e.value)
	}
	return fmt.Errorf("configuration key %s is %s; set it to %s", canonical(key), shown, want)
}
