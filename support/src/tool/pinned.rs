//! The versions of Verilator and Yosys that rtlmon is made for, in the user's data directory.
//!
//! Conda packages have their own path written into them, so they cannot be installed elsewhere and
//! renamed into place. A file that is written last marks an install as finished.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::{WorkDirectory, run};
use crate::{Diagnostic, Result};

const CLIENT: &str = "py-rattler==0.30.0";
const INSTALLER: &str = include_str!("install.py");
const FINISHED: &str = "rtlmon-installed";

/// A package of conda-forge, which has a program of the same name.
#[derive(Debug, Clone, Copy)]
pub struct Package<'v> {
    pub name: &'static str,
    pub version: &'v str,
}

pub const VERILATOR: Package = Package {
    name: "verilator",
    version: "5.052",
};
pub const YOSYS: Package = Package {
    name: "yosys",
    version: "0.69",
};

fn home() -> Option<PathBuf> {
    Some(dirs::data_local_dir()?.join("rtlmon"))
}

impl Package<'_> {
    fn prefix(&self, home: &Path) -> PathBuf {
        home.join(format!("{}-{}", self.name, self.version))
    }

    fn program(&self, home: &Path) -> PathBuf {
        self.prefix(home).join("bin").join(self.name)
    }

    /// Its program, if an install has finished.
    pub fn installed(&self) -> Option<PathBuf> {
        let home = home()?;
        let program = self.program(&home);
        (self.prefix(&home).join(FINISHED).is_file() && program.is_file()).then_some(program)
    }
}

/// Installs those that are missing, and calls `on_start` before each.
pub fn install(packages: &[Package], on_start: impl Fn(&Package)) -> Result<()> {
    let is_missing = |package: &&Package| package.installed().is_none();
    if !packages.iter().any(|package| is_missing(&package)) {
        return Ok(());
    }

    let home = home()
        .ok_or_else(|| Diagnostic::new("there is no data directory").help("set XDG_DATA_HOME"))?;
    let installer = Installer::new(home)?;
    for package in packages.iter().filter(is_missing) {
        on_start(package);
        installer.install(package)?;
    }
    Ok(())
}

struct Installer {
    home: PathBuf,
    /// Keeps other installs waiting.
    lock: File,
    /// The client and its downloads.
    scratch: WorkDirectory,
}

impl Installer {
    fn new(home: PathBuf) -> Result<Self> {
        std::fs::create_dir_all(&home).map_err(Diagnostic::io("create", &home))?;
        let path = home.join("install.lock");
        let lock = File::create(&path).map_err(Diagnostic::io("write", &path))?;
        lock.lock().map_err(Diagnostic::io("lock", &path))?;

        // An interrupted install leaves its downloads here.
        let downloads = home.join("downloads");
        remove_directory(&downloads)?;
        std::fs::create_dir(&downloads).map_err(Diagnostic::io("create", &downloads))?;

        let installer = Self {
            scratch: WorkDirectory::within(&downloads)?,
            home,
            lock,
        };
        installer.fetch_client()?;
        Ok(installer)
    }

    /// Python inherits the lock, so that it still holds if only rtlmon is killed.
    fn python(&self) -> Result<Command> {
        let lock = self
            .lock
            .try_clone()
            .map_err(Diagnostic::io("lock", &self.home))?;
        let mut command = Command::new("python3");
        command.stdin(lock);
        Ok(command)
    }

    /// Distributions leave pip out of Python, but it runs from an unpacked package as well.
    fn pip(&self) -> Result<Command> {
        let mut pip = self.python()?;
        pip.args(["-m", "pip"]);
        if run(self.python()?.args(["-m", "pip", "--version"]), "python3").is_ok() {
            return Ok(pip);
        }

        let unpack = "python3 -m ensurepip --root pip || { apt-get download python3-pip && dpkg-deb \
             --extract python3-pip_*.deb pip; }";
        let find = format!("{{ {unpack}; }} >&2 && find pip -type d -path '*-packages/pip'");
        let found = self
            .scratch
            .run(Command::new("sh").args(["-c", &find]), "dash")
            .map_err(|_| {
                Diagnostic::new("the install needs Python 3.10 or later, with pip")
                    .help("on Debian or Ubuntu: apt-get install python3-pip")
            })?;

        pip.env(
            "PYTHONPATH",
            self.scratch.path(found.trim_end_matches("/pip")),
        );
        Ok(pip)
    }

    fn fetch_client(&self) -> Result<()> {
        let mut pip = self.pip()?;
        pip.args([
            "install",
            "--quiet",
            "--no-deps",
            "--no-compile",
            "--only-binary=:all:",
            "--target=client",
            CLIENT,
        ]);
        self.scratch
            .run(
                pip.env("PIP_USER", "0").env("PIP_REQUIRE_VIRTUALENV", "0"),
                "python3",
            )
            .map_err(|error| {
                Diagnostic::new(format!(
                    "cannot fetch {CLIENT} from PyPI: {}",
                    error.message
                ))
                .help("the install needs Python 3.10 or later, and access to PyPI and conda-forge")
            })?;
        self.scratch.write("install.py", INSTALLER)
    }

    fn install(&self, package: &Package) -> Result<()> {
        let prefix = package.prefix(&self.home);
        let finished = prefix.join(FINISHED);
        if finished.exists() {
            std::fs::remove_file(&finished).map_err(Diagnostic::io("remove", &finished))?;
        }
        remove_directory(&prefix)?;

        let spec = format!("{}={}", package.name, package.version);
        let mut python = self.python()?;
        python
            .env("PYTHONPATH", "client")
            .arg("install.py")
            .arg(&prefix)
            .arg(self.scratch.path("cache"))
            .arg(&spec);
        self.scratch.run(&mut python, "python3").map_err(|error| {
            Diagnostic::new(format!(
                "cannot install {spec} from conda-forge: {}",
                error.message
            ))
        })?;

        run(
            Command::new(package.program(&self.home)).arg("--version"),
            package.name,
        )?;
        std::fs::write(&finished, spec).map_err(Diagnostic::io("write", &finished))
    }
}

fn remove_directory(path: &Path) -> Result<()> {
    match std::fs::remove_dir_all(path) {
        Err(cause) if cause.kind() != std::io::ErrorKind::NotFound => {
            Err(Diagnostic::io("remove", path)(cause))
        }
        _ => Ok(()),
    }
}
