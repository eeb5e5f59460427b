package promapi

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"
)

const (
	// With maxTries, and a pause that doubles from firstPause, a query outlasts some seconds of trouble.
	maxTries   = 5
	firstPause = 500 * time.Millisecond
	// maxPause is the longest Retry-After that is waited for.
	maxPause = 30 * time.Second
)

// transient is a failure that may be over at the next try.
type transient struct {
	error
	// retryAfter is the header of that name, if the server sent it.
	retryAfter string
}

func (p transient) pause(backOff time.Duration) time.Duration {
	if seconds, err := strconv.ParseUint(p.retryAfter, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if at, err := http.ParseTime(p.retryAfter); err == nil {
		return time.Until(at)
	}
	return backOff
}

func (c *Client) retry(ctx context.Context, try func(context.Context) error) error {
	for tries := 1; ; tries++ {
		err := c.tryInTime(ctx, try)
		if err == nil {
			return nil
		}
		failure, isTransient := errors.AsType[transient](err)
		pause := failure.pause(firstPause << (tries - 1))
		switch {
		case !isTransient:
			return &Error{c.String(), err}
		case tries == maxTries:
			return &Error{c.String(), fmt.Errorf("%w (tried %d times)", err, tries)}
		case pause > maxPause:
			return &Error{c.String(), fmt.Errorf("%w; it asks to try again in %s", err, pause.Round(time.Second))}
		}
		select {
		case <-ctx.Done():
			return &Error{c.String(), ctx.Err()}
		case <-time.After(pause):
		}
	}
}

// tryInTime does not let a slow query be repeated, which would only slow the server further.
func (c *Client) tryInTime(ctx context.Context, try func(context.Context) error) error {
	limited, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	err := try(limited)
	switch {
	case err != nil && ctx.Err() != nil:
		return ctx.Err()
	case err != nil && limited.Err() != nil:
		return fmt.Errorf("the server is too slow: no whole answer came within %s; raise --timeout, or ask for less with --selector", c.timeout)
	default:
		return err
	}
}
