//! A Verilated model in a shared library. All of the crate's `unsafe` is here.
#![allow(unsafe_code, reason = "the model is C++ behind the interface in shim/model.h")]

#[allow(clippy::all, dead_code, unsafe_op_in_unsafe_fn, reason = "generated")]
#[rustfmt::skip]
mod bindings;
mod build;
mod ports;

use std::ffi::{CStr, CString};
use std::path::Path;

use rtlmon_frontend::{Diagnostic, Result};

use bindings::{Api, RTLMON_FINISHED, RTLMON_RUNNING, RtlmonModel};
pub use build::Build;
pub use ports::PortInfo;

pub struct Library {
    api: std::mem::ManuallyDrop<Api>,
    pub ports: Vec<PortInfo>,
}

/// A port, by its position in [`Library::ports`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Port(pub usize);

/// Why a model does not go on.
#[derive(Debug, Clone)]
pub enum Halt {
    Finished,
    /// `$fatal`, `$error`, `$stop`, or a loop that does not settle.
    Stopped(String),
}

pub struct Model<'l> {
    library: &'l Library,
    raw: *mut RtlmonModel,
    /// Each port's storage and its size in bytes.
    storage: Vec<(*mut u8, usize)>,
    is_tracing: bool,
}

impl Library {
    fn load(path: &Path, ports: Vec<PortInfo>) -> Result<Self> {
        // SAFETY: `Build` made this library from shim/model.cpp, so it has the functions of shim/model.h. It is never
        // unloaded, because threads that ran it keep destructors in it.
        let api = unsafe { Api::new(path) }
            .map_err(|cause| Diagnostic::new(format!("cannot load {}: {cause}", path.display())))?;
        Ok(Self { api: std::mem::ManuallyDrop::new(api), ports })
    }

    pub fn port(&self, name: &str) -> Option<Port> {
        self.ports.iter().position(|port| port.name == name).map(Port)
    }

    pub fn instantiate(&self, seed: u64) -> Model<'_> {
        // SAFETY: the model is fresh, and `ports.inc` was written from `self.ports`, so each index is in range.
        let raw = unsafe { self.api.rtlmon_new(seed) };
        let place =
            |(index, port): (u32, &PortInfo)| (unsafe { self.api.rtlmon_port(raw, index) }.cast(), port.bytes());
        Model { library: self, raw, storage: (0..).zip(&self.ports).map(place).collect(), is_tracing: false }
    }
}

// SAFETY, for each call below: `raw` is live until `drop`, and a `Model` never leaves its thread.
impl Model<'_> {
    /// Sixty-four bits of a port. Past its end they are 0.
    #[inline]
    pub fn word(&self, port: Port, index: usize) -> u64 {
        let (start, size) = self.storage[port.0];
        // SAFETY: each read stays within the port's `size` bytes.
        unsafe {
            match size.saturating_sub(index * 8) {
                0 => 0,
                1 => start.read().into(),
                2 => start.cast::<u16>().read().into(),
                4 => start.add(index * 8).cast::<u32>().read().into(),
                _ => start.add(index * 8).cast::<u64>().read_unaligned(),
            }
        }
    }

    #[inline]
    pub fn bit(&self, port: Port, index: u32) -> bool {
        self.word(port, index as usize / 64) >> (index % 64) & 1 == 1
    }

    /// Verilator relies on the bits above a port's width being 0.
    #[inline]
    pub fn set_word(&mut self, port: Port, index: usize, bits: u64) {
        let (start, size) = self.storage[port.0];
        // SAFETY: each write stays within the port's `size` bytes.
        unsafe {
            match size.saturating_sub(index * 8) {
                0 => {}
                1 => start.write(bits as u8),
                2 => start.cast::<u16>().write(bits as u16),
                4 => start.add(index * 8).cast::<u32>().write(bits as u32),
                _ => start.add(index * 8).cast::<u64>().write_unaligned(bits),
            }
        }
    }

    #[inline]
    pub fn set(&mut self, port: Port, bits: u64) {
        self.set_word(port, 0, bits);
    }

    #[inline]
    pub fn eval(&mut self, picoseconds: u64) -> Result<(), Halt> {
        match unsafe { self.library.api.rtlmon_eval(self.raw, picoseconds) } {
            RTLMON_RUNNING => Ok(()),
            RTLMON_FINISHED => Err(Halt::Finished),
            _ => {
                let reason = unsafe { CStr::from_ptr(self.library.api.rtlmon_stop_reason(self.raw)) };
                Err(Halt::Stopped(reason.to_string_lossy().trim().to_owned()))
            }
        }
    }

    /// Keeps what the design prints from being shown, as in a replay.
    pub fn mute(&mut self) {
        unsafe { self.library.api.rtlmon_echo(self.raw, 0) }
    }

    pub fn save(&mut self) -> Saved {
        let mut size = 0;
        Saved(unsafe { std::slice::from_raw_parts(self.library.api.rtlmon_save(self.raw, &mut size), size) }.to_vec())
    }

    /// `saved` must come from a model of the same library.
    pub fn restore(&mut self, saved: &Saved) {
        unsafe { self.library.api.rtlmon_restore(self.raw, saved.0.as_ptr(), saved.0.len()) }
    }

    /// A model is traced at most once.
    pub fn start_trace(&mut self, path: &Path, unit: &CStr) -> Result<()> {
        let name = CString::new(path.as_os_str().as_encoded_bytes()).unwrap_or_default();
        self.is_tracing = unsafe { self.library.api.rtlmon_trace_open(self.raw, name.as_ptr(), unit.as_ptr()) } != 0;
        if self.is_tracing { Ok(()) } else { Err(Diagnostic::new(format!("cannot write {}", path.display()))) }
    }

    #[inline]
    pub fn dump(&mut self, time: u64) {
        if self.is_tracing {
            unsafe { self.library.api.rtlmon_trace_dump(self.raw, time) }
        }
    }
}

impl Drop for Model<'_> {
    fn drop(&mut self) {
        if self.is_tracing {
            unsafe { self.library.api.rtlmon_trace_close(self.raw) }
        }
        unsafe { self.library.api.rtlmon_delete(self.raw) }
    }
}

/// All of a model's state.
pub struct Saved(Vec<u8>);

impl Saved {
    pub fn size(&self) -> usize {
        self.0.len()
    }
}
