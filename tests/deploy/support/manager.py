"""Stands in for systemd and its store of descriptors, as sd_notify(3) and sd_listen_fds(3) describe.

Its arguments are the path for NOTIFY_SOCKET, and FileDescriptorStoreMax. Each line of its input is
in JSON: a command to start, or null to stop it. It prints a line of JSON when the service is ready,
and when it has ended. Node can neither receive a descriptor nor bind this kind of socket.
"""

import fcntl
import json
import os
import select
import signal
import socket
import sys

path, limit = sys.argv[1], int(sys.argv[2])
notices = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
notices.bind(path)
poll = select.poll()
poll.register(notices, select.POLLIN)
poll.register(0, select.POLLIN)
# Each stored descriptor's name.
store = {}
service = None


def say(**fields):
    print(json.dumps({**fields, "held": len(store)}), flush=True)


def start(command):
    pid = os.fork()
    if pid:
        return pid
    os.dup2(2, 1)
    for number, fd in enumerate(store, 3):
        os.dup2(fd, number)
    env = {"NOTIFY_SOCKET": path}
    if store:
        env["LISTEN_PID"], env["LISTEN_FDS"] = str(os.getpid()), str(len(store))
        env["LISTEN_FDNAMES"] = ":".join(store.values())
    os.execve(command[0], command, env)


def hear():
    text, fds, _, _ = socket.recv_fds(notices, 4096, 16)
    fields = dict(line.split("=", 1) for line in text.decode().splitlines())
    for fd in fds:
        is_new = not any(os.path.sameopenfile(fd, held) for held in store)
        if fields.get("FDSTORE") == "1" and is_new and len(store) < limit:
            # It moves clear of the numbers that the service gets.
            held = fcntl.fcntl(fd, fcntl.F_DUPFD_CLOEXEC, 100)
            store[held] = fields.get("FDNAME", "stored")
            poll.register(held, 0)
        os.close(fd)
    if fields.get("READY") == "1":
        say(ready=True)


while True:
    ready = dict(poll.poll())
    # A stored descriptor is polled only for a hang-up or an error.
    for fd in ready.keys() & store.keys():
        poll.unregister(fd)
        os.close(fd)
        del store[fd]
    if notices.fileno() in ready:
        hear()
    if 0 not in ready:
        continue
    line = sys.stdin.readline()
    if not line:
        break
    if command := json.loads(line):
        service = start(command)
    else:
        os.kill(service, signal.SIGTERM)
        say(status=os.waitstatus_to_exitcode(os.waitpid(service, 0)[1]))
        service = None

if service:
    os.kill(service, signal.SIGKILL)
    os.waitpid(service, 0)
