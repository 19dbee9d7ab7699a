"""Two chat models, one behind each API, measured at once under one rate limit.

To need no key, both are played by a server on loopback. For the real services, leave out
`base_url`, name a real model, and set OPENAI_API_KEY and ANTHROPIC_API_KEY.
"""

import asyncio
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import adaptive
from adaptive import Axis, Stop, Study
from adaptive.subjects import AnthropicChat, OpenAIChat, Prices
from adaptive.tasks import Arithmetic, Prompt


class Provider(BaseHTTPRequestHandler):
    """A model whose sums overflow at the number of bits in its name."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        a, b = request["messages"][-1]["content"].split(" + ")
        text = str((int(a) + int(b)) % 2 ** int(request["model"].removesuffix("-bit")))
        if self.path.endswith("/messages"):
            usage = {"input_tokens": 20, "output_tokens": 5}
            reply = {"content": [{"type": "text", "text": text}], "usage": usage}
        else:
            usage = {"prompt_tokens": 20, "completion_tokens": 5}
            reply = {"choices": [{"message": {"content": text}}], "usage": usage}
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *_):
        pass


with ThreadingHTTPServer(("127.0.0.1", 0), Provider) as server:
    threading.Thread(target=server.serve_forever, daemon=True).start()
    shared = {
        "base_url": f"http://127.0.0.1:{server.server_port}/v1",
        "max_tokens": 30,
        "prices": Prices(input=1, output=5),
        "task": Arithmetic(),
        "prompt": Prompt(system="Reply with the sum alone.", template="{question}"),
    }
    subjects = [OpenAIChat(model="20-bit", **shared), AnthropicChat(model="40-bit", **shared)]
    digits = Axis(name="digits", low=1, high=20, integer=True)
    pairs = [(Study([digits], Stop(width=2, max_cost=0.01)), subject) for subject in subjects]
    limits = {"requests_per_minute": 3000, "tokens_per_minute": 200_000}
    results = asyncio.run(adaptive.run_many(pairs, concurrency=2, **limits))
    server.shutdown()
for subject, result in zip(subjects, results, strict=True):
    print(f"{subject.label}: {result.low:.1f} to {result.high:.1f} digits, for ${result.cost:.4f}")
