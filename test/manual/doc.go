// Package manual tests that the manual's links, and the mentions of it in other files, lead somewhere.
package manual
