// Package e2e tests the built binaries. `make test` builds them, and runs it with the e2e tag.
package e2e
