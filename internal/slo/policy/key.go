package policy

import (
	"fmt"
	"iter"
	"math/bits"
	"slices"
	"strings"
)

// Key names a criterion: a boundary and a metric. Keys are declared in the
// order of their names, which is the order that digests and stamps use.
type Key uint8

// The ten criteria.
const (
	ClientE2E Key = iota
	ClientE2EFromIntended
	ClientTPOT
	ClientTTFT
	ClientTTFTFromIntended
	ServerE2E
	ServerITL
	ServerQueue
	ServerTPOT
	ServerTTFT
	NumKeys
)

var keyNames = [NumKeys]string{
	"client.e2e", "client.e2e_from_intended", "client.tpot", "client.ttft", "client.ttft_from_intended",
	"server.e2e", "server.itl", "server.queue", "server.tpot", "server.ttft",
}

func (k Key) String() string { return keyNames[k] }

// IsClient reports whether the criterion is measured at the client.
func (k Key) IsClient() bool { return ClientKeys.Has(k) }

// ParseKey reads a name such as "server.ttft".
func ParseKey(name string) (Key, error) {
	if i := slices.Index(keyNames[:], name); i >= 0 {
		return Key(i), nil
	}
	if name == "client.itl" {
		return 0, fmt.Errorf("there is no %s, since a streamed chunk is not a token: use client.tpot or server.itl", name)
	}
	var withBoundary []string
	for _, boundary := range []string{"server.", "client."} {
		if slices.Contains(keyNames[:], boundary+name) {
			withBoundary = append(withBoundary, boundary+name)
		}
	}
	if len(withBoundary) > 0 {
		return 0, fmt.Errorf("criterion %q has no boundary: write %s", name, strings.Join(withBoundary, " or "))
	}
	return 0, fmt.Errorf("unknown criterion %q: use one of %s", name, strings.Join(keyNames[:], ", "))
}

// KeySet is a set of criteria.
type KeySet uint16

// The criteria of each boundary.
const (
	ClientKeys KeySet = 1<<ServerE2E - 1
	ServerKeys KeySet = 1<<NumKeys - 1 - ClientKeys
)

// Has reports whether k is in the set.
func (s KeySet) Has(k Key) bool { return s&(1<<k) != 0 }

// With returns the set with k added.
func (s KeySet) With(k Key) KeySet { return s | 1<<k }

// All yields the keys in the order of their names.
func (s KeySet) All() iter.Seq[Key] {
	return func(yield func(Key) bool) {
		for rest := s; rest != 0; rest &= rest - 1 {
			if !yield(Key(bits.TrailingZeros16(uint16(rest)))) {
				return
			}
		}
	}
}

// String joins the names with commas.
func (s KeySet) String() string {
	var names []string
	for k := range s.All() {
		names = append(names, k.String())
	}
	return strings.Join(names, ",")
}
