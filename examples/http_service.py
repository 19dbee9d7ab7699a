"""Measure an agent behind a URL. The service here is a stand-in, on loopback."""

import json
import math
import random
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import adaptive
from adaptive import Axis, Stop, Study
from adaptive.subjects import Http


class Service(BaseHTTPRequestHandler):
    def do_POST(self):
        trial = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        chance = 1 / (1 + math.exp(trial["context"]["steps"] - 12))
        outcome = {"score": random.Random(trial["seed"]).random() < chance, "cost": 0.01}
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(outcome).encode())

    def log_message(self, *_):
        pass


with ThreadingHTTPServer(("127.0.0.1", 0), Service) as server:
    threading.Thread(target=server.serve_forever, daemon=True).start()
    subject = Http(url=f"http://127.0.0.1:{server.server_port}/trial", cost_ceiling=0.01)
    study = Study([Axis(name="steps", low=1, high=30, integer=True)], Stop(width=1.5, max_cost=2))
    result = adaptive.run_blocking(study, subject, concurrency=4)
    server.shutdown()
print(f"{result.threshold:.1f} steps ({result.low:.1f} to {result.high:.1f}); the truth is 12")
