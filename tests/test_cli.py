"""The command line as its users meet it: arguments, messages and output files."""

import os
import pty
import re
import resource
import socket
import stat
import subprocess
from pathlib import Path

import numpy as np
import pytest
from cli_support import CPU, NO_GPU, fails, folder, listing, load, noisy, strict_json, succeeds  # noqa: F401

OLD = b"the old contents"


@pytest.fixture
def spawn(build_dir):
    """Runs visum on the CPU with standard streams or limits of the test's choice."""

    def run(*arguments, **options):
        command = [build_dir / "bin/visum", *arguments, *CPU]
        return subprocess.run(command, stderr=subprocess.PIPE, text=True, check=False, **options)

    return run


# Help and information


def test_version(cli):
    assert re.fullmatch(rb"visum \d+\.\d+\.\d+\n", succeeds(cli("--version")))


def test_info_says_why_there_is_no_gpu(cli):
    info = strict_json(succeeds(cli("info", "--json", env=NO_GPU)))
    (cpu,) = info["devices"]
    assert cpu["name"] == "cpu"
    assert cpu["processors"] >= 1
    assert info["gpu_error"]
    text = succeeds(cli("info", env=NO_GPU)).decode()
    for fact in (info["version"], cpu["architecture"], info["gpu_error"]):
        assert fact in text


# JSON


@pytest.mark.parametrize(
    "name",
    [
        b'a "b"\\\t\n%s.png',
        "été 写真 🙂.png".encode(),
        b"latin\xe9.png",
        b"\xed\xa0\x80 \xf4\x90\x80\x80 \xc0\xaf.png",
        b"-dash.png",
    ],
)
def test_json_takes_any_file_name(cli, name):
    os.rename("in.png", name)
    arguments = ["copy", "--json", *CPU, "-o", "out.png", "--", os.fsdecode(name)]
    result = strict_json(succeeds(cli(*arguments, env={"LC_ALL": "C"})))
    assert (result["src"], result["dst"]) == (name.decode(errors="replace"), "out.png")


# Devices


def test_cuda_never_falls_back(cli):
    reason = strict_json(cli("info", "--json", env=NO_GPU).stdout)["gpu_error"]
    fails(cli("copy", "in.png", "-o", "out.png", "--device", "cuda", env=NO_GPU), 1, reason)
    assert listing() == ["in.png"]


# Refusals


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("", "usage"),
        ("blur absent.png", "no operation 'blur'"),
        ("--json copy", "an operation must come before"),
        ("info now", "'now'"),
        ("copy -o out.png", "needs an input"),
        ("copy absent.png", "needs an output"),
        ("copy absent.png out.png", "'out.png' is one too many; an output follows -o"),
        ("copy absent.png -o", "-o needs a value"),
        ("copy absent.png -o --json", "-o needs a value"),
        ("copy absent.png -o a.png -o b.png", "cannot take -o b.png"),
        ("copy absent.png -o out.heic", "out.heic: cannot write the format 'heic'"),
        ("copy absent.png -o out", "no extension"),
        ("copy absent.png -o out.png --format gif", "'gif'"),
        ("copy absent.png -o out.jpg --quality 101", "from 1 to 100"),
        ("copy absent.png -o out.png --max-pixels 0", "--max-pixels is '0'"),
        ("copy absent.png -o out.png --device gpu", "gpu"),
        ("copy absent.png -o out.png --json=yes", "takes no value"),
        ("copy absent.png -o - --json", "both an image and --json"),
    ],
)
def test_wrong_arguments_are_refused_before_any_reading(cli, line, cause):
    fails(cli(*line.split()), 2, cause)
    assert listing() == ["in.png"]


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("absent.png", "No such file"),
        ("/dev/zero", "not an image"),
        ("long/" * 600 + "name.png", "No such file"),
    ],
    ids=range(3),
)
def test_unreadable_input(cli, path, cause):
    fails(cli("copy", path, "-o", "out.png"), 1, f"{path[-100:]}: ", cause)
    assert listing() == ["in.png"]


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("absent/out.png", "No such file"),
        ("in.png/out.png", "Not a directory"),
        ("folder.png", "Is a directory"),
        ("loop.png", "symbolic links"),
        ("x" * 300 + ".png", "too long"),
    ],
    ids=range(5),
)
def test_bad_place_is_refused_before_any_reading(cli, path, cause):
    os.mkdir("folder.png")
    os.symlink("loop.png", "loop.png")
    fails(cli("copy", "absent.png", "-o", path), 1, f"{path[-100:]}: ", cause)


def test_control_characters_in_a_name_are_shown_as_text(cli):
    fails(cli("copy", "été\n\x1b[2J.png", "-o", "out.png"), 1, "été\\x0a\\x1b[2J.png: ")


def test_loss_is_refused_before_a_device_is_chosen(cli):
    fails(cli("copy", "in.png", "-o", "out.pgm"), 1, "out.pgm: ", "colour")


# Output files


def test_content_tells_an_input_and_the_extension_an_output(cli):
    os.rename("in.png", "png.jpg")
    for arguments, start in [
        (["out.JPG"], b"\xff\xd8"),
        (["out.jpg.Ppm"], b"P6"),
        (["out.png", "--format", "PAM"], b"P7"),
        (["x" * 251 + ".png"], b"\x89PNG"),
    ]:
        succeeds(cli("copy", "png.jpg", *CPU, "-o", *arguments))
        assert Path(arguments[0]).read_bytes().startswith(start)


def test_input_may_be_the_output(cli):
    expected = succeeds(cli("copy", "in.png", "-o", "-", *CPU))
    succeeds(cli("copy", "in.png", "-o", "in.png", *CPU))
    assert Path("in.png").read_bytes() == expected
    assert listing() == ["in.png"]


def test_bad_input_leaves_the_old_output(cli):
    Path("out.png").write_bytes(OLD)
    os.truncate("in.png", 1000)
    fails(cli("copy", "in.png", "-o", "out.png"), 1, "in.png: ", "truncated")
    assert Path("out.png").read_bytes() == OLD


@pytest.mark.parametrize("output", ["old.png", "new.png"])
def test_full_disk_changes_nothing(spawn, output):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    Path("old.png").write_bytes(OLD)
    result = spawn("copy", "in.png", "-o", output, preexec_fn=limit_file_size)
    fails(result, 1, f"{output}: cannot write: File too large")
    assert Path("old.png").read_bytes() == OLD
    assert listing() == ["in.png", "old.png"]


def test_new_file_follows_the_umask_and_old_file_keeps_its_mode(spawn):
    succeeds(spawn("copy", "in.png", "-o", "out.png", umask=0o027))
    assert stat.S_IMODE(os.stat("out.png").st_mode) == 0o640
    os.chmod("out.png", 0o664)
    succeeds(spawn("copy", "in.png", "-o", "out.png", umask=0o077))
    assert stat.S_IMODE(os.stat("out.png").st_mode) == 0o664


@pytest.mark.skipif(os.geteuid() != 0, reason="only root may give a file away")
def test_old_file_keeps_its_owner(cli):
    os.chown("in.png", 1234, 5678)
    succeeds(cli("copy", "in.png", "-o", "in.png", *CPU))
    assert (os.stat("in.png").st_uid, os.stat("in.png").st_gid) == (1234, 5678)


@pytest.mark.skipif(os.geteuid() == 0, reason="root may write anything")
def test_read_only_file_is_kept(cli):
    Path("out.png").write_bytes(OLD)
    os.chmod("out.png", 0o444)
    fails(cli("copy", "in.png", "-o", "out.png"), 1, "out.png: ", "Permission denied")
    assert Path("out.png").read_bytes() == OLD


@pytest.mark.parametrize("exists", [False, True])
def test_writes_through_symbolic_links(cli, exists):
    os.mkdir("store")
    os.symlink("store/link", "out.png")
    os.symlink("target", "store/link")
    if exists:
        Path("store/target").write_bytes(OLD)
    succeeds(cli("copy", "in.png", "-o", "out.png", *CPU))
    assert os.path.islink("out.png")
    assert os.path.islink("store/link")
    np.testing.assert_array_equal(load("store/target"), noisy())


def test_named_pipe_is_written_directly(cli):
    os.mkfifo("pipe")
    with open(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        succeeds(cli("copy", "in.png", "-o", "pipe", *CPU))
        np.testing.assert_array_equal(load(pipe.read()), noisy())
    assert Path("pipe").is_fifo()


# Standard output


@pytest.mark.parametrize("name", ["-", "/dev/stdout", "/dev/fd/1"])
def test_redirected_output_is_appended_to(spawn, name):
    Path("log").write_bytes(OLD)
    with open("log", "ab") as log:
        succeeds(spawn("copy", "in.png", "-o", name, "--format", "ppm", stdout=log))
    assert Path("log").read_bytes() == OLD + b"P6\n64 48\n255\n" + noisy().tobytes()


def test_standard_streams_may_be_sockets(spawn):
    ours, theirs = socket.socketpair()
    with ours, theirs:
        ours.sendall(b"P2 1 1 255 65")
        ours.shutdown(socket.SHUT_WR)
        succeeds(spawn("copy", "-", "-o", "-", "--format", "pgm", stdin=theirs, stdout=theirs))
        assert ours.recv(100) == b"P5\n1 1\n255\nA"


@pytest.mark.parametrize(
    "line", ["copy in.png -o -", "copy in.png -o out.png --json", "copy --help"]
)
def test_failed_write_to_standard_output(spawn, line):
    with open("/dev/full", "wb") as full:
        fails(spawn(*line.split(), stdout=full), 1, "No space left")
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as pipe:
        fails(spawn(*line.split(), stdout=pipe), 1, "Broken pipe")


def test_no_image_goes_to_a_terminal(spawn):
    screen, terminal = pty.openpty()
    with open(screen, "rb"), open(terminal, "wb") as output:
        fails(spawn("copy", "in.png", "-o", "-", stdout=output), 2, "terminal")
