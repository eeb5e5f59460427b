// Package integration tests the product against other people's real programs.
// It is a module of its own to keep their dependencies out of the product's.
package integration
