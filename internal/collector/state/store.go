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
type Store struct {
	extension storage.Extension
	owner     Owner
	// file is "" unless the extension is file_storage, and client is nil until the database has opened.
	file   string
	client storage.Client
	behind bool
}

// Owner is the component whose state it is.
type Owner struct {
	Kind   component.Kind
	ID     component.ID
	Logger *zap.Logger
}

// Open returns the store and the state in it, which is empty on the first start and after damage.
// With an error for which IsFull holds, the store can be used all the same: each Save tries to open it again.
func Open(ctx context.Context, host component.Host, extensionID component.ID, owner Owner) (*Store, *stored.State, error) {
	extension, isStorage := host.GetExtensions()[extensionID].(storage.Extension)
	if !isStorage {
		return nil, nil, fmt.Errorf("%q is not a storage extension that runs: define it under extensions, and list it in service::extensions", extensionID)
	}
	store := &Store{extension: extension, owner: owner, file: databaseFile(extension, owner)}
	state, err := store.open(ctx)
	return store, state, err
}

func (s *Store) open(ctx context.Context) (*stored.State, error) {
	if s.file == "" {
		return s.connect(ctx)
	}
	if err := setAsideIfDamaged(s.file, s.owner.Logger); err != nil {
		return nil, err
	}
	state, err := s.connect(ctx)
	if !errors.Is(err, errPanicked) {
		return state, err
	}
	if err := setAside(s.file, err, s.owner.Logger); err != nil {
		return nil, err
	}
	return s.connect(ctx)
}

func (s *Store) connect(ctx context.Context) (state *stored.State, err error) {
	err = guarded(func() (err error) {
		if s.client, err = s.extension.GetClient(ctx, s.owner.Kind, s.owner.ID, ""); err != nil {
			return err
		}
		if err = s.readMark(ctx); err == nil {
			state, err = s.load(ctx, s.owner.Logger)
		}
		if err != nil {
			return errors.Join(err, s.Close(ctx))
		}
		return nil
	})
	if err != nil {
		s.client = nil
	}
	return state, err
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
	if s.client == nil {
		if _, err := s.open(ctx); err != nil {
			return err
		}
	}
	data, err := Encode(state)
	if err != nil {
		return err
	}
	return guarded(func() error {
		if err := s.client.Set(ctx, Key, data); err != nil {
			return err
		}
		return s.clearMark(ctx)
	})
}

// Close releases the database.
func (s *Store) Close(ctx context.Context) error {
	if s.client == nil {
		return nil
	}
	return guarded(func() error { return s.client.Close(ctx) })
}
