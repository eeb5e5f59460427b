package simulation

import (
	"context"
	"net/http"
	"slices"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/extension/xextension/storage"
)

// host is what outlives a Collector's restart: a storage extension in memory, and the place of the status page.
type host struct {
	component.StartFunc
	component.ShutdownFunc
	stored map[string][]byte
	status http.Handler
}

func (h *host) MountStatus(handler http.Handler) { h.status = handler }

func (h *host) GetExtensions() map[component.ID]component.Component {
	return map[component.ID]component.Component{component.MustNewID("memory"): h}
}

func (h *host) GetClient(context.Context, component.Kind, component.ID, string) (storage.Client, error) {
	return h, nil
}

func (h *host) Get(_ context.Context, key string) ([]byte, error) { return h.stored[key], nil }
func (h *host) Delete(ctx context.Context, key string) error      { return h.Set(ctx, key, nil) }
func (*host) Close(context.Context) error                         { return nil }

func (h *host) Set(_ context.Context, key string, value []byte) error {
	h.stored[key] = slices.Clone(value)
	return nil
}

func (h *host) Batch(_ context.Context, operations ...*storage.Operation) error {
	for _, operation := range operations {
		if operation.Type == storage.Get {
			operation.Value = h.stored[operation.Key]
		} else {
			h.stored[operation.Key] = slices.Clone(operation.Value)
		}
	}
	return nil
}
