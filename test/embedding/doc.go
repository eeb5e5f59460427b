// Package embedding tests the components as a Go program that imports them sees them.
package embedding
