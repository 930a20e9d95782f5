# Only `all` runs cargo: `make install` may run under sudo, where there is no Rust.
.PHONY: cargo-build require-module

all: cargo-build

cargo-build:
	PHP="$(PHP_EXECUTABLE)" PHP_CONFIG="$$(command -v "$(PHP_CONFIG)")" LIBCLANG_PATH="$(LIBCLANG_PATH)" \
		"$(CARGO)" build --release --locked --manifest-path "$(srcdir)/../Cargo.toml" --target-dir "$(CARGO_TARGET_DIR)"
	mkdir -p modules
	cp "$(CARGO_TARGET_DIR)/release/libnextpdf_webhook.$(CARGO_LIBRARY_SUFFIX)" modules/nextpdf_webhook.so

install-modules: require-module

require-module:
	@test -f modules/nextpdf_webhook.so || { echo "Nothing is built yet: run make first." >&2; exit 1; }
