// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! The control files.

use gharial_guest_tests::{on_boards, Vm};

fn take_the_good_and_refuse_the_bad(vm: Vm) {
    vm.script("files");
}
on_boards!(take_the_good_and_refuse_the_bad: plain);
