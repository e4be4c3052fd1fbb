RTLMON := target/release/rtlmon
INSTALL := scripts/install-tools

.PHONY: build demo test lint soak bench fpga repair explore bless

build:
	cargo build --release --locked

demo:
	@$(INSTALL) verilator g++
	@$(MAKE) --no-print-directory build
	@scripts/demo $(RTLMON)

test: lint
	cargo test --workspace --locked

lint:
	@$(INSTALL) verilator g++ yosys iverilog libclang-dev shellcheck chromium npm gtkwave xvfb xauth nextpnr-ice40 fpga-icestorm
	cargo fmt --all --check
	cargo clippy --workspace --all-targets --locked -- -D warnings
	shellcheck .ci/run scripts/*
	scripts/lint-rtl
	scripts/lint-page

# A regression on a private Slurm, and 100,000 random properties
soak:
	@$(INSTALL) iverilog verilator g++ slurmctld slurmd slurm-client munge
	@$(MAKE) --no-print-directory build
	scripts/slurm-soak $(RTLMON)
	RTLMON_ROUNDS=20 cargo test --release --locked -p rtlmon --test traces
	RTLMON_BATCHES=0..500 cargo test --release --locked -p rtlmon --test random -- --nocapture

bench:
	@$(INSTALL) yosys nextpnr-ice40 verilator g++ iverilog gtkwave python3-dev
	cargo bench --locked

fpga:
	@$(INSTALL) yosys nextpnr-ice40 fpga-icestorm iverilog
	@$(MAKE) --no-print-directory build
	@scripts/fpga-demo $(RTLMON)

# The case studies of self-repair. STUDIES=paper runs one.
STUDIES ?= paper scaling two-faults robot chip
repair:
	@$(INSTALL) verilator g++ yosys nextpnr-ice40 fpga-icestorm
	@$(MAKE) --no-print-directory build
	@scripts/repair-studies $(RTLMON) $(STUDIES)

# The robot controller in every state, and then with its planted race, which must fail.
explore:
	@$(INSTALL) verilator g++
	@$(MAKE) --no-print-directory build
	$(RTLMON) explore testbenches/robot/bench.toml
	$(RTLMON) explore testbenches/robot/bench.toml -G RACE=1; test $$? -eq 1

# Writes the committed generated files anew.
bless:
	RTLMON_BLESS=1 cargo test --workspace --locked committed
