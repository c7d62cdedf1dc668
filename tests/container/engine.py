"""A stand-in for the Docker Engine API 1.41, whose one container is a process of this machine."""

import json
import os
import re
import signal
import struct
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingUnixStreamServer
from urllib.parse import parse_qsl, unquote, urlsplit

IMAGE_ID = "sha256:" + "ab" * 32


class Engine(ThreadingUnixStreamServer):
    """Runs the container's command with Python, and notes what it was asked."""

    daemon_threads = True

    def __init__(self, path):
        super().__init__(str(path), Handler)
        self.images = {"genesift:cpu", "genesift:cuda"}
        self.security = ["name=seccomp,profile=default"]
        self.refusal = self.created = self.process = None
        self.out_of_memory = self.removed = False
        self.started = threading.Event()

    def stop_job(self):
        if self.process:
            self.process.kill()
            self.process.wait()
        self.started.set()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def route(self):
        address = urlsplit(self.path)
        path, self.query = unquote(address.path).removeprefix("/v1.41"), dict(parse_qsl(address.query))
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if image := re.fullmatch("/images/(.+)/json", path):
            if image[1] in self.server.images:
                return self.reply(200, {"Id": IMAGE_ID})
            return self.reply(404, {"message": f"No such image: {image[1]}"})
        return {
            "GET /version": lambda: self.reply(200, {"ApiVersion": "1.41"}),
            "GET /info": lambda: self.reply(200, {"SecurityOptions": self.server.security}),
            "POST /containers/create": self.create,
            "GET /containers/job/json": self.inspect,
            "POST /containers/job/attach": self.attach,
            "POST /containers/job/start": self.start,
            "POST /containers/job/kill": self.kill,
            "POST /containers/job/wait": self.wait,
            "DELETE /containers/job": self.remove,
        }[f"{self.command} {path}"]()

    do_GET = do_POST = do_DELETE = route

    def create(self):
        self.server.created = json.loads(self.body)
        self.reply(201, {"Id": "job", "Warnings": []})

    def inspect(self):
        state = {"OOMKilled": self.server.out_of_memory}
        self.reply(200, {"Id": "job", "Config": self.server.created, "State": state})

    def attach(self):
        self.send_response(101, "UPGRADED")
        self.send_header("Content-Type", "application/vnd.docker.raw-stream")
        self.send_header("Connection", "Upgrade")
        self.send_header("Upgrade", "tcp")
        self.end_headers()
        self.close_connection = True
        self.server.started.wait()
        if process := self.server.process:
            lock = threading.Lock()
            errors = threading.Thread(target=self.send_frames, args=(2, process.stderr, lock))
            errors.start()
            self.send_frames(1, process.stdout, lock)
            errors.join()

    def send_frames(self, stream, pipe, lock):
        with pipe:
            while payload := pipe.read1():
                with lock:
                    self.wfile.write(struct.pack(">BxxxL", stream, len(payload)) + payload)

    def start(self):
        if self.server.refusal:
            return self.reply(500, {"message": self.server.refusal})
        created = self.server.created
        self.server.process = subprocess.Popen(
            [sys.executable, "-u", *created["Cmd"]],
            cwd=created["WorkingDir"],
            env=dict(entry.split("=", 1) for entry in created["Env"]),
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )
        self.server.started.set()
        return self.reply(204)

    def kill(self):
        if self.server.process.poll() is not None:
            return self.reply(409, {"message": "Container job is not running"})
        os.kill(self.server.process.pid, signal.Signals[self.query["signal"]])
        return self.reply(204)

    def wait(self):
        status = self.server.process.wait()
        self.reply(200, {"StatusCode": status if status >= 0 else 128 - status})

    def remove(self):
        self.server.stop_job()
        self.server.removed = True
        self.reply(204)

    def reply(self, status, content=None):
        body = json.dumps(content).encode() if content else b""
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
