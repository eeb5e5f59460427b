"""Records LiteLLM's proxy in front of a stand-in for an OpenAI server, on loopback. Usage: record.py FOLDER"""
import base64, gzip, http.client, json, os, socket, subprocess, sys, tempfile, threading, time, uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from google.protobuf.json_format import MessageToDict
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

out, batches, calls = sys.argv[1], [], []
USAGE = {"prompt_tokens": 9, "completion_tokens": 5, "total_tokens": 14}


class StandIn(BaseHTTPRequestHandler):
    def log_message(self, *_): pass

    def answer(self, status, body=b"", kind="application/json"):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write(body)

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.path == "/v1/traces":
            batch = MessageToDict(ExportTraceServiceRequest.FromString(body), use_integers_for_enums=True)
            for span in (s for r in batch["resourceSpans"] for scope in r["scopeSpans"] for s in scope["spans"]):
                span.update({k: base64.b64decode(span[k]).hex() for k in ("traceId", "spanId", "parentSpanId") if k in span})
            batches.append(batch)
            return self.answer(200)
        request = json.loads(body)
        case, head = request["messages"][0]["content"], {"id": "chatcmpl-" + uuid.uuid4().hex, "created": 1, "model": "served"}
        if case.isdigit():
            return self.answer(int(case), b'{"error": {"message": "as asked"}}')
        time.sleep(1.2 if case == "slow" else 0.05)
        if not request.get("stream"):
            choice = {"index": 0, "message": {"role": "assistant", "content": "a b c d e"}, "finish_reason": "stop"}
            return self.answer(200, json.dumps(head | {"object": "chat.completion", "choices": [choice], "usage": USAGE}).encode())
        self.answer(200, kind="text/event-stream")
        event = lambda **more: self.wfile.write(b"data: %s\n\n" % json.dumps(head | {"object": "chat.completion.chunk"} | more).encode())
        try:
            for _ in range(5):
                event(choices=[{"index": 0, "delta": {"content": " a"}}])
                time.sleep(0.2 if case == "leave" else 0.02)
            event(choices=[{"index": 0, "delta": {}, "finish_reason": "stop"}])
            event(choices=[], usage=USAGE)
            self.wfile.write(b"data: [DONE]\n\n")
        except OSError:
            pass


def serve():
    server = ThreadingHTTPServer(("127.0.0.1", 0), StandIn)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server


def call(case, stream, model="chat", key="sk-made-up"):
    start, connection = time.time(), http.client.HTTPConnection("127.0.0.1", port)
    connection.request("POST", "/v1/chat/completions", json.dumps({"model": model, "stream": stream, "messages": [{"role": "user", "content": case}]}),
                       {"Authorization": "Bearer " + key, "Content-Type": "application/json"})
    response = connection.getresponse()
    response.readline()
    first = time.time() - start
    response.close() if case == "leave" else response.read()
    connection.close()
    calls.append({"case": case, "stream": stream, "status": response.status, "start": start, "first_byte": first, "e2e": time.time() - start})


def save(name, text):
    with gzip.open(os.path.join(out, name + ".gz"), "wt") as file:
        file.write(text)


def scrape():
    time.sleep(1.2)
    connection = http.client.HTTPConnection("127.0.0.1", port)
    connection.request("GET", "/metrics/")
    save("scrapes/%.3f.prom" % time.time(), connection.getresponse().read().decode())


os.makedirs(out + "/scrapes")
engine, sink = serve(), serve()
with socket.create_server(("127.0.0.1", 0)) as free:
    port = free.getsockname()[1]
config = tempfile.NamedTemporaryFile("w", suffix=".yaml")
json.dump({
    "model_list": [{"model_name": "chat", "litellm_params": {"model": "openai/served", "api_key": "none", "api_base": "http://127.0.0.1:%d/v1" % engine.server_port}}],
    "litellm_settings": {"callbacks": ["prometheus", "otel"], "telemetry": False},
    "general_settings": {"master_key": "sk-made-up"},
}, config)
config.flush()
proxy = subprocess.Popen(["litellm", "--config", config.name, "--host", "127.0.0.1", "--port", str(port), "--telemetry", "False"], env=os.environ | {
    "LITELLM_LOCAL_MODEL_COST_MAP": "True", "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True", "LITELLM_LOCAL_BLOG_POSTS": "True", "OTEL_BSP_SCHEDULE_DELAY": "300",
    "OTEL_EXPORTER": "otlp_http", "OTEL_ENDPOINT": "http://127.0.0.1:%d/v1/traces" % sink.server_port})
try:
    while proxy.poll() is None and socket.socket().connect_ex(("127.0.0.1", port)):
        time.sleep(0.5)
    scrape()
    for phase in ([("fast", True)] * 4 + [("fast", False)] * 2, [("slow", True)] * 2, [("leave", True)], [("400", False)], [("429", False)], [("500", True)],
                  [("no such model", False, "other"), ("no key", False, "chat", "")]):
        for arguments in phase:
            call(*arguments)
        scrape()
    engine.shutdown()
    engine.server_close()
    call("dead", True)
    call("dead", False)
    scrape()
finally:
    proxy.terminate()
    proxy.wait()
save("spans.jsonl", "".join(json.dumps(b) + "\n" for b in batches))
save("requests.jsonl", "".join(json.dumps(c) + "\n" for c in calls))
