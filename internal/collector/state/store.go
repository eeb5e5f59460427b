package state

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/extension/xextension/storage"
	"go.uber.org/zap"

	"github.com/otelcol-slo/otelcol-slo/internal/stored"
)

// The keys in a component's database.
const (
	Key        = "state"
	DamagedKey = "state.damaged"
)

var errPanicked = errors.New("the database panicked")

// Store is one component's place in a storage extension.
type Store struct{ client storage.Client }

// Owner is the component whose state it is.
type Owner struct {
	Kind   component.Kind
	ID     component.ID
	Logger *zap.Logger
}

// Open returns the store and the state in it, which is empty on the first start and after damage.
func Open(ctx context.Context, host component.Host, extensionID component.ID, owner Owner) (*Store, *stored.State, error) {
	extension, isStorage := host.GetExtensions()[extensionID].(storage.Extension)
	if !isStorage {
		return nil, nil, fmt.Errorf("%q is not a storage extension that runs: define it under extensions, and list it in service::extensions", extensionID)
	}
	file := databaseFile(extension, owner)
	if file == "" {
		return open(ctx, extension, owner)
	}
	if err := setAsideIfDamaged(file, owner.Logger); err != nil {
		return nil, nil, err
	}
	store, state, err := open(ctx, extension, owner)
	if !errors.Is(err, errPanicked) {
		return store, state, err
	}
	if err := setAside(file, err, owner.Logger); err != nil {
		return nil, nil, err
	}
	return open(ctx, extension, owner)
}

func open(ctx context.Context, extension storage.Extension, owner Owner) (*Store, *stored.State, error) {
	store, state := &Store{}, &stored.State{}
	err := guarded(func() (err error) {
		if store.client, err = extension.GetClient(ctx, owner.Kind, owner.ID, ""); err != nil {
			return err
		}
		if state, err = store.load(ctx, owner.Logger); err != nil {
			return errors.Join(err, store.Close(ctx))
		}
		return nil
	})
	return store, state, err
}

func (s *Store) load(ctx context.Context, logger *zap.Logger) (*stored.State, error) {
	data, err := s.client.Get(ctx, Key)
	if err != nil || data == nil {
		return &stored.State{}, err
	}
	state, err := Decode(data)
	if err == nil || errors.Is(err, ErrNewer) {
		return state, err
	}
	logger.Warn("The stored state is damaged. It is set aside, and counting starts from zero", zap.String("kept_under_key", DamagedKey), zap.Error(err))
	return &stored.State{}, s.client.Batch(ctx, storage.SetOperation(DamagedKey, data), storage.DeleteOperation(Key))
}

// guarded turns into an error the panic or memory fault that reading a damaged, memory-mapped database causes.
func guarded(access func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: %v", errPanicked, cause)
		}
	}()
	return access()
}

// Save replaces the stored state.
func (s *Store) Save(ctx context.Context, state *stored.State) error {
	data, err := Encode(state)
	if err != nil {
		return err
	}
	return guarded(func() error { return s.client.Set(ctx, Key, data) })
}

// Close releases the database.
func (s *Store) Close(ctx context.Context) error {
	return guarded(func() error { return s.client.Close(ctx) })
}
