// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! Where the output goes.

use super::*;

#[test]
fn a_closed_pipe_is_no_error_but_a_full_disk_is() {
    let mut capture = Vec::new();
    busy(&mut capture, 10_000, Load::Switches).unwrap();
    for arguments in ALL_OUTPUTS {
        let mut piped = command(arguments, &capture);
        let mut child = piped
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        child.stdout.take().unwrap().read_exact(&mut [0]).unwrap();
        let output = child.wait_with_output().unwrap();
        assert!(
            output.status.success() && output.stderr.is_empty(),
            "{output:?}"
        );

        let output = run(&format!("{arguments} -o /dev/full"), &capture);
        assert!(!output.status.success());
        assert!(String::from_utf8_lossy(&output.stderr).contains("No space"));
    }
}

#[test]
fn outputs_go_where_they_are_told_but_never_over_a_capture() {
    let folder = tempfile::tempdir().unwrap();
    let read = |name| std::fs::read(folder.path().join(name)).unwrap();
    let succeeds = |line| {
        command(line, b"")
            .current_dir(&folder)
            .output()
            .unwrap()
            .status
            .success()
    };
    std::fs::write(folder.path().join("gharial.data"), eventful()).unwrap();
    for (line, name, start) in [
        ("report --html a.html", "a.html", "<!DOCTYPE"),
        ("report gharial.data --html b", "b", "<!DOCTYPE"),
        ("report --html gharial.data -o c", "c", "<!DOCTYPE"),
        ("export -o d.JSON", "d.JSON", "{"),
        ("export -o d.JSON --format csv", "d.JSON", "time_ns"),
    ] {
        assert!(
            succeeds(line) && read(name).starts_with(start.as_bytes()),
            "{line}"
        );
    }
    assert!(
        !succeeds("export -o gharial.data") && !succeeds("report gharial.data --html gharial.data")
    );
    assert_eq!(read("gharial.data"), eventful());
}
