// Package memoryhost stands in for a Collector around the processor.
package memoryhost

import (
	"context"
	"net/http"
	"slices"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/extension/xextension/storage"
)

// Host is what outlives a Collector's restart: a storage extension in memory, and the place of the status page.
type Host struct {
	component.StartFunc
	component.ShutdownFunc
	stored map[string][]byte
	// Status serves the status page, once it is mounted.
	Status http.Handler
}

// New returns a host whose storage extension is named memory.
func New() *Host { return &Host{stored: map[string][]byte{}} }

// MountStatus takes the status page, so that it needs no port.
func (h *Host) MountStatus(handler http.Handler) { h.Status = handler }

// GetExtensions implements component.Host.
func (h *Host) GetExtensions() map[component.ID]component.Component {
	return map[component.ID]component.Component{component.MustNewID("memory"): h}
}

// GetClient implements storage.Extension.
func (h *Host) GetClient(context.Context, component.Kind, component.ID, string) (storage.Client, error) {
	return h, nil
}

// Get implements storage.Client.
func (h *Host) Get(_ context.Context, key string) ([]byte, error) { return h.stored[key], nil }

// Delete implements storage.Client.
func (h *Host) Delete(ctx context.Context, key string) error { return h.Set(ctx, key, nil) }

// Close implements storage.Client.
func (*Host) Close(context.Context) error { return nil }

// Set implements storage.Client.
func (h *Host) Set(_ context.Context, key string, value []byte) error {
	h.stored[key] = slices.Clone(value)
	return nil
}

// Batch implements storage.Client.
func (h *Host) Batch(_ context.Context, operations ...*storage.Operation) error {
	for _, operation := range operations {
		if operation.Type == storage.Get {
			operation.Value = h.stored[operation.Key]
		} else {
			h.stored[operation.Key] = slices.Clone(operation.Value)
		}
	}
	return nil
}
