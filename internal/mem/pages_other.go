//go:build !linux

package mem

func askForHugePages([]byte) {}

func askForPages([]byte) bool { return false }
