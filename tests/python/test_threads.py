"""Long jobs leave Python free: for other threads, for Ctrl-C, and after `fork`."""

import signal
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="signals, pipes and fork are POSIX")

TRACES = "[random.choices('abcdef', k=20) for _ in range(50)]"


def python(script: str) -> subprocess.Popen[str]:
    line = [sys.executable, "-c", f"import os, random, threading, time, tracelore\n{script}"]
    return subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def ending(process: subprocess.Popen[str]) -> tuple[str, str]:
    """The limit only keeps a broken build from hanging."""
    try:
        return process.communicate(timeout=120)
    finally:
        process.kill()


def test_another_thread_runs_while_a_job_waits_for_it(tmp_path: str) -> None:
    script = f"""
pipe = '{tmp_path}/pipe.csv'
os.mkfifo(pipe)
def write():
    with open(pipe, 'w') as file:
        file.write('case,event\\n1,a\\n')
threading.Thread(target=write).start()
print(tracelore.check(pipe, 'F a').events)
"""
    assert ending(python(script)) == ("1\n", "")


@pytest.mark.skipif(sys.platform != "linux", reason="it counts threads in /proc")
@pytest.mark.parametrize(
    "job", [f"rank({TRACES}, time_limit='1h')", "learn(endless())"], ids=["rank", "learn"]
)
def test_ctrl_c_ends_a_job_and_its_threads(job: str) -> None:
    script = f"""
import subprocess
def endless():
    global writer
    writer = subprocess.Popen(['yes', 'open read close'], stdout=subprocess.PIPE)
    return f'/dev/fd/{{writer.stdout.fileno()}}'
threads = lambda: len(os.listdir('/proc/self/task'))
def interrupt():
    while time.process_time() < start + 0.3:
        time.sleep(0.01)
    os.kill(os.getpid(), {signal.SIGINT:d})
start = time.process_time()
threading.Thread(target=interrupt).start()
try:
    tracelore.{job}
except KeyboardInterrupt:
    while threads() > 1:
        time.sleep(0.01)
    print(tracelore.check([['a']], 'F a').events)
"""
    assert ending(python(script)) == ("1\n", "")


def test_ctrl_c_ends_the_command(tmp_path: str) -> None:
    subprocess.run(["mkfifo", f"{tmp_path}/pipe"], check=True)
    process = subprocess.Popen([sys.executable, "-m", "tracelore", "learn", f"{tmp_path}/pipe"], text=True)
    with open(f"{tmp_path}/pipe", "w"):
        process.send_signal(signal.SIGINT)
        ending(process)
    assert process.returncode == -signal.SIGINT


def test_a_forked_child_can_learn() -> None:
    script = f"""
traces = {TRACES}
model = tracelore.learn(traces)
if os.fork() == 0:
    print(tracelore.learn(traces) == model, flush=True)
    os._exit(0)
os.wait()
"""
    assert ending(python(script))[0] == "True\n"
