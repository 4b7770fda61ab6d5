// Package child runs a program as a filter, in such a way that it can neither
// hold up its caller for ever nor leave processes behind.
package child

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"runtime/debug"
	"sync"
	"syscall"
	"time"
)

// lingerTime is how long what a program left running may keep its output open. That
// is enough for the tail of a pipeline to finish.
const lingerTime = 2 * time.Second

// A Filter is one run of a program. Its three functions are called at once, and
// an error from one kills the program.
type Filter struct {
	Cmd *exec.Cmd

	// Feed writes the program's input. That the program stops reading is no error.
	Feed func(*Input) error

	// MayLend allows the Input its [LendingMemory].
	MayLend bool

	// Stdout and Stderr must each read to the end.
	Stdout, Stderr func(io.Reader) error

	// Timeout, if positive, is how long the program may neither read nor write
	// while it is being waited for.
	Timeout time.Duration

	// Abandoned is called if a background process was killed with the output open.
	Abandoned func()
}

// Run runs the filter in a process group of its own, which is dead when Run
// returns. A status other than 0 is an [exec.ExitError].
func (r *Reaper) Run(ctx context.Context, f Filter) error {
	pipes, err := start(f.Cmd)
	if err != nil {
		return err
	}
	group := f.Cmd.Process.Pid
	r.watch(group)
	defer r.forget(group)
	kill := sync.OnceFunc(func() {
		// First, so that an end of output which the signal causes is not taken for a clean one.
		for _, p := range pipes {
			p.stop()
		}
		_ = syscall.Kill(-group, syscall.SIGKILL) // the group may be empty by now
		_ = f.Cmd.Process.Kill()                  // and its leader may have left it
	})
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	defer context.AfterFunc(ctx, kill)()

	stdin, stdout, stderr := pipes[0], pipes[1], pipes[2]
	stdin.serve(fail, func() error {
		input := &Input{pipe: stdin, mayLend: f.MayLend}
		defer input.free()
		if err := f.Feed(input); !errors.Is(err, errStopped) {
			return err
		}
		return nil
	})
	stdout.serve(fail, func() error { return f.Stdout(stdout) })
	stderr.serve(fail, func() error { return f.Stderr(stderr) })

	stopTimer := failWhenIdle(fail, f.Timeout, pipes)
	exit := f.Cmd.Wait()
	stopTimer()
	stdout.exited.Store(true)
	if exit == nil {
		linger := time.AfterFunc(lingerTime, kill)
		<-stdout.done
		<-stderr.done
		linger.Stop()
	}
	kill()
	for _, p := range pipes {
		<-p.done
	}

	switch cause := context.Cause(ctx); {
	case cause != nil && f.Cmd.ProcessState.ExitCode() <= 0: // the signal was ours
		return cause
	case exit != nil && cause != nil:
		return fmt.Errorf("%v; %w", exit, cause) //nolint:errorlint // a caller that forgives the status must not forgive the cause
	case exit == nil && stdout.abandoned:
		f.Abandoned()
	}
	return exit
}

// start starts cmd, and returns our ends of its standard input, output and error.
func start(cmd *exec.Cmd) (pipes [3]*pipe, err error) {
	var theirs [3]io.ReadWriteCloser
	defer func() {
		for i, p := range pipes {
			if p != nil {
				theirs[i].Close()
				if err != nil {
					p.close()
				}
			}
		}
	}()
	for i := range pipes {
		if pipes[i], theirs[i], err = newPipe(i); err != nil {
			return pipes, err
		}
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = theirs[0], theirs[1], theirs[2]
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return pipes, cmd.Start()
}

// serve calls use on another goroutine, and then closes the pipe.
func (p *pipe) serve(fail context.CancelCauseFunc, use func() error) {
	go func() {
		defer close(p.done)
		defer p.close()
		defer func() {
			if value := recover(); value != nil {
				fail(fmt.Errorf("panic: %v\n%s", value, debug.Stack()))
			}
		}()
		if err := use(); err != nil {
			fail(err)
		}
	}()
}

// A TimeoutError reports a program that was idle for [Filter.Timeout].
type TimeoutError struct{ After time.Duration }

func (e TimeoutError) Error() string {
	return fmt.Sprintf("timed out: it neither read nor wrote for %v", e.After)
}

// failWhenIdle does not count time in which the program may be waiting for us.
func failWhenIdle(fail context.CancelCauseFunc, timeout time.Duration, pipes [3]*pipe) (stop func()) {
	if timeout <= 0 {
		return func() {}
	}
	stopped := make(chan struct{})
	go func() {
		ticker := time.NewTicker(max(timeout/10, time.Millisecond))
		defer ticker.Stop()
		for active := time.Now(); time.Since(active) < timeout; {
			select {
			case <-stopped:
				return
			case <-ticker.C:
			}
			for _, p := range pipes {
				if p.moved.Swap(false) || !p.waiting.Load() {
					active = time.Now()
				}
			}
		}
		fail(TimeoutError{timeout})
	}()
	return func() { close(stopped) }
}
