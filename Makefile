RTLMON := target/release/rtlmon
INSTALL := scripts/install-tools

.PHONY: build demo test lint soak bench fpga repair explore prove yosys bless

build:
	cargo build --release --locked

demo:
	@$(INSTALL) verilator g++
	@$(MAKE) --no-print-directory build
	@scripts/demo $(RTLMON)

test: lint
	@scripts/install-yosys --if-possible
	cargo test --workspace --locked

lint:
	@$(INSTALL) verilator g++ yosys iverilog libclang-dev shellcheck chromium npm gtkwave xvfb xauth nextpnr-ice40 fpga-icestorm
	cargo fmt --all --check
	cargo clippy --workspace --all-targets --locked -- -D warnings
	RUSTDOCFLAGS=-Dwarnings cargo doc --workspace --no-deps --locked
	shellcheck .ci/run scripts/*
	scripts/lint-rtl
	scripts/lint-page

# A regression on a private Slurm, and 100,000 random properties
soak:
	@$(INSTALL) iverilog verilator g++ yosys slurmctld slurmd slurm-client munge
	@$(MAKE) --no-print-directory build
	scripts/slurm-soak $(RTLMON)
	RTLMON_ROUNDS=20 cargo test --release --locked -p rtlmon --test traces --test damaged
	RTLMON_BATCHES=0..500 cargo test --release --locked -p rtlmon --test random -- --nocapture
	RTLMON_MACHINES=300 cargo test --release --locked -p rtlmon --test cli prove::machines -- --nocapture

bench:
	@$(INSTALL) yosys nextpnr-ice40 verilator g++ iverilog gtkwave python3-dev jq
	cargo bench --locked
	scripts/time-commands $(RTLMON)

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

# The case studies of proofs. PROOFS=pdr times ABC's PDR beside them, and PROOFS=partial measures look-ahead and pruning.
PROOFS ?= paper filter adaptive
prove:
	@$(INSTALL) yosys $(if $(filter partial,$(PROOFS)),verilator g++ jq)
	@$(MAKE) --no-print-directory build
	@scripts/proof-studies $(RTLMON) $(PROOFS)

# A Yosys that reads more SystemVerilog than Debian's.
yosys:
	@scripts/install-yosys
	@echo "For proofs: export RTLMON_YOSYS=$(CURDIR)/target/yosys/bin/yosys"

# Writes the committed generated files anew.
bless:
	RTLMON_BLESS=1 cargo test --workspace --locked committed
