# ocb builds with these settings; using them everywhere lets every target share one build cache.
export CGO_ENABLED := 0
export GOFLAGS := -trimpath -buildvcs=false $(GOFLAGS)
export PATH := $(CURDIR)/.tools:$(PATH)

VERSION := $(shell sed -n 's/^  version: //p' builder-config.yaml)
SOURCES := go.mod go.sum $(shell find cmd internal $(wildcard slo*/ gglib*/) -type f ! -name '*_test.go' ! -name '*.md' ! -path '*/testdata/*')
MODULES := . test/bench test/integration tools tools/image
PLATFORMS := linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
RELEASE_DIR := release
CHART := deploy/helm/otelcol-slo
ARCH := $(shell go env GOARCH)
IMAGE := $(RELEASE_DIR)/otelcol-slo_$(VERSION)_image_$(ARCH).tar
DEMO := build/my-collector build/demo dist/sloctl

# RACE=1 runs the unit tests under the race detector, which needs a C compiler.
UNIT_TEST := $(if $(RACE),CGO_ENABLED=1 go test -race -timeout 60m,go test)

.PHONY: build demo test test-integration test-kubernetes simulate bench lint vet generate release image clean
.DELETE_ON_ERROR:

build: dist/otelcol-slo dist/sloctl

demo: $(DEMO)
	@build/demo

test: build $(DEMO)
	$(UNIT_TEST) ./...
	go test -tags e2e -count 1 ./test/e2e

# Needs prometheus, promtool, prometheus-alertmanager, victoria-metrics, vmalert, helm, chromium, pdfinfo and pdftotext on the PATH.
test-integration: build
	go test -C test/integration -count 1 -timeout 60m ./...
	go test -C test/bench ./...

# Needs Linux, and helm, kubectl, kube-apiserver, kube-controller-manager, etcd and prometheus on the PATH.
# Its cases mostly wait, so they all run at once.
test-kubernetes: build
	go test -tags kubernetes -count 1 -parallel 8 ./test/kubernetes

# SEEDS seeds from FIRST on, or SEED alone. SHOW is how many failing seeds are printed whole.
# SIMULATE_FLAGS takes the other flags of test/simulation/seeds_test.go.
simulate:
	GOGC=400 go test -count 1 -timeout 0 -v ./test/simulation -run $(if $(SEED),Seeds,.) \
		-first $(or $(SEED),$(FIRST),1) -seeds $(if $(SEED),1,$(or $(SEEDS),5000)) -show $(or $(SHOW),5) -eval-every 1 $(SIMULATE_FLAGS)

bench: build
	go test -C test/bench -bench . -benchtime 10s
	go test -run '^$$' -bench . -benchtime 5s -p 1 ./sloprocessor ./internal/...
	go test -run '^$$' -bench . -benchtime 1x -timeout 30m -tags e2e ./test/e2e

vet:
	for module in $(MODULES); do go vet -C $$module -tags e2e,kubernetes ./... || exit; done

lint: .tools/golangci-lint
	for module in $(MODULES); do (cd $$module && golangci-lint run ./...) || exit; done

generate: .tools/mdatagen
	go generate ./...
	go run -C tools ./dashboard > deploy/grafana/dashboard.json
	cp deploy/grafana/dashboard.json $(CHART)/generated/
	go run ./internal/sloctl/promrules/chartrules > $(CHART)/generated/rules.yaml
	go run ./internal/source/keeprule $(CHART)/templates/_config.tpl
	go run -C tools/image . dockerfile $(VERSION) > deploy/Dockerfile

release: build
	scripts/release $(VERSION) "$(RELEASE_DIR)" $(PLATFORMS)

image: build
	scripts/build-for $(VERSION) linux/$(ARCH) build/linux_$(ARCH)
	mkdir -p "$(dir $(IMAGE))"
	go run -C tools/image . archive $(VERSION) $(ARCH) ../.. ../../build/linux_$(ARCH) > "$(IMAGE)"

clean:
	rm -rf build dist release .tools

dist/otelcol-slo: builder-config.yaml $(SOURCES) .tools/ocb
	@echo "Building $@. A first build downloads and compiles the Collector: about ten minutes on two cores."
	@scripts/with-progress ocb --config builder-config.yaml
	@touch $@

build/my-collector: builder-config-small.yaml $(SOURCES) .tools/ocb
	@echo "Building $@, a Collector with only what the demo needs. A first build takes a few minutes."
	@scripts/with-progress ocb --config builder-config-small.yaml
	@touch $@

# Built and not started with `go run`, which takes Ctrl-C for a failure.
build/demo: $(SOURCES)
	go build -ldflags '-s -w' -o $@ ./cmd/demo
	@touch $@

dist/sloctl: builder-config.yaml $(SOURCES)
	go build -ldflags '-s -w -X main.version=$(VERSION)' -o $@ ./cmd/sloctl
	@touch $@

.tools/ocb: tools/go.mod
	@echo "Building ocb, the Collector builder."
	@scripts/with-progress go build -C tools -o ../$@ go.opentelemetry.io/collector/cmd/builder
	@touch $@

.tools/mdatagen: tools/go.mod
	go build -C tools -o ../$@ go.opentelemetry.io/collector/cmd/mdatagen

.tools/golangci-lint: tools/lint/go.mod
	go build -C tools/lint -o ../../$@ github.com/golangci/golangci-lint/v2/cmd/golangci-lint
