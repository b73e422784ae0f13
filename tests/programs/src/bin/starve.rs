// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! `starve load|use STRIDE` makes every STRIDE-th allocation of each call fail in turn, by the
//! kernel's fault injection.

#[path = "../device.rs"]
mod device;

use std::fs::{self, File};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::FileExt;
use std::path::Path;

use device::{from_files, text, Device, FILES, MEDDLE};
use gharial_capture::abi::{flags, ioctl};

/// The countdown to a task's failing allocation.
struct Fuse {
    file: File,
    /// Where it is set, if not in `file`.
    lighter: Option<File>,
    stride: usize,
}

impl Fuse {
    fn new(task: &Path, stride: usize) -> Self {
        let mut options = File::options();
        let file = options.read(true).write(true).open(task.join("fail-nth"));
        let file = file.unwrap();
        Self {
            file,
            lighter: None,
            stride,
        }
    }

    /// This task's, from when the kernel has linked a module.
    fn of_loading(stride: usize) -> Self {
        let lighter = File::options().write(true).open(format!("{MEDDLE}/fuse"));
        Self {
            lighter: Some(lighter.unwrap()),
            ..Self::new(Path::new("/proc/self"), stride)
        }
    }

    /// That of the thread in which a CPU's hotplug callbacks run.
    fn of_cpu(cpu: u32, stride: usize) -> Self {
        let name = format!("cpuhp/{cpu}\n");
        let mut tasks = fs::read_dir("/proc").unwrap().map(|it| it.unwrap().path());
        let named = |task: &Path| fs::read_to_string(task.join("comm")).is_ok_and(|it| it == name);
        Self::new(&tasks.find(|task| named(task)).unwrap(), stride)
    }

    /// Makes `call` until it has no more allocations to lose. `after` gets each result.
    fn each<T>(
        &self,
        what: &str,
        mut call: impl FnMut() -> io::Result<T>,
        mut after: impl FnMut(Option<T>),
    ) {
        let mut failures = 0;
        for nth in (1..).step_by(self.stride) {
            let (countdown, mut left) = (nth.to_string(), [0; 16]);
            let lighter = self.lighter.as_ref().unwrap_or(&self.file);
            lighter.write_at(countdown.as_bytes(), 0).unwrap();
            let result = call();
            self.file.read_at(&mut left, 0).unwrap();
            self.file.write_at(b"0", 0).unwrap();
            let burnt = left[0] == b'0';
            if let Err(error) = &result {
                assert!(burnt, "{what} failed with memory to spare: {error}");
                // Linux's module_add_driver() says EINVAL when it is out of memory.
                let fitting = matches!(
                    (error.raw_os_error(), what),
                    (Some(libc::ENOMEM), _) | (Some(libc::EINVAL), "load")
                );
                assert!(fitting, "{what}, allocation {nth}: {error}");
                failures += 1;
            }
            after(result.ok());
            if !burnt {
                assert!(failures > 0, "{what} never failed");
                return println!("{what}: {failures} failures in about {nth} allocations");
            }
        }
    }
}

fn load(stride: usize) {
    let module = File::open("/gharial.ko").unwrap();
    // SAFETY: The calls read only the terminated strings.
    let insert = || match unsafe {
        libc::syscall(libc::SYS_finit_module, module.as_raw_fd(), c"".as_ptr(), 0)
    } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    };
    let remove = |loaded: Option<()>| {
        if loaded.is_some() {
            // SAFETY: As above.
            let result = unsafe { libc::syscall(libc::SYS_delete_module, c"gharial".as_ptr(), 0) };
            assert_eq!(result, 0);
        }
        assert!(!Path::new(FILES).exists() && !Path::new("/dev/gharial").exists());
    };
    Fuse::of_loading(stride).each("load", insert, remove);
    Fuse::of_cpu(0, stride).each("discovery", insert, remove);
}

fn in_use(own: &Fuse) {
    let enable = format!("{FILES}/enable");
    let stopped = |started: Option<()>| {
        assert_eq!(text(&enable) == "1", started.is_some());
        fs::write(&enable, "0").unwrap();
    };
    Fuse::new(Path::new("/proc/self"), 1).each("open", Device::open, drop);
    own.each("enable", || fs::write(&enable, "1"), stopped);

    let (device, mut request) = (Device::open().unwrap(), from_files());
    let finish = |_| device.call(ioctl::FINISH, &mut ()).unwrap();
    request.flags |= flags::FOLLOW | flags::ON_IRQ;
    own.each(
        "start",
        || device.call(ioctl::START, &mut request.clone()),
        stopped,
    );

    device.call(ioctl::START, &mut request).unwrap();
    own.each("rotate", || device.call(ioctl::ROTATE, &mut request), drop);
    finish(None);

    fs::write(&enable, "1").unwrap();
    own.each("join", || device.call(ioctl::JOIN, &mut request), finish);
    stopped(Some(()));
}

fn main() {
    let words = Vec::from_iter(std::env::args().skip(1));
    let stride = words[1].parse().unwrap();
    match words[0].as_str() {
        "load" => load(stride),
        _ => in_use(&Fuse::new(Path::new("/proc/self"), stride)),
    }
}
