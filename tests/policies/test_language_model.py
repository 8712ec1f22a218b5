import asyncio
import json
import socket
import sys
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from pypcd4 import PointCloud

import dentpick
from dentpick import InputError, NotUnderstood
from dentpick.cli.main import run
from dentpick.policies.language.checks import NONSENSE, ModelFailure
from dentpick.policies.language.model import KEY_VARIABLE

ORDER = "put the dented cube in the bin"
TASK = {"action": "pick_and_place", "shape": "cube", "defect": "dent", "place": "bin"}


def completion(content, finish_reason="stop"):
    return json.dumps({"choices": [{"message": {"content": content}, "finish_reason": finish_reason}]})


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server.requests.append((self.path, self.headers, body))
        if server.manner == "silent":
            server.over.wait()
            return
        if server.manner == "hangs up":
            return
        self.send_response(server.status)
        self.send_header("Location", server.url + "/elsewhere")
        self.end_headers()
        with suppress(OSError):
            while server.manner == "drips" and not server.over.wait(0.02):
                self.wfile.write(b" ")
            is_control = NONSENSE in body["messages"][-1]["content"] and server.manner != "guesses"
            self.wfile.write((server.refusal if is_control else server.reply).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.delenv(KEY_VARIABLE, raising=False)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as mock:
        mock.url, mock.requests, mock.over = f"http://127.0.0.1:{mock.server_port}/v1", [], threading.Event()
        mock.status, mock.manner, mock.reply = 200, "answers", completion(json.dumps(TASK))
        mock.refusal = completion('{"status": "not_understood", "action": "pick"}')
        threading.Thread(target=mock.serve_forever, args=(0.01,)).start()
        yield mock
        mock.over.set()
        mock.shutdown()


def ask(server, text=ORDER, answer=None, timeout=30):
    if answer:
        server.reply = completion(json.dumps(answer))
    return dentpick.LanguageModel(server.url, "qwen", timeout).parse(text)


def test_the_request_is_deterministic_constrained_and_keyed(server, monkeypatch):
    monkeypatch.setenv(KEY_VARIABLE, "sesame")
    text = 'gently put the "dented" cube in the bin'
    assert ask(server, text) == dentpick.parse(text)
    ((path, headers, body),) = server.requests
    assert (path, headers["Authorization"]) == ("/v1/chat/completions", "Bearer sesame")
    assert (body["model"], body["temperature"], body["response_format"]["type"]) == ("qwen", 0, "json_schema")
    schema = body["response_format"]["json_schema"]["schema"]
    assert schema["properties"]["place"]["anyOf"][0]["enum"] == list(dentpick.Cell().places)
    assert schema["required"] == list(schema["properties"])
    assert json.loads(body["messages"][-1]["content"]) == {"instruction": text}


def test_no_other_key_is_sent(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "private")
    ask(server)
    assert "Authorization" not in server.requests[0][1]


def test_it_works_inside_an_event_loop(server):
    async def caller():
        return ask(server)

    assert asyncio.run(caller()).stated() == TASK


@pytest.mark.parametrize(
    "text",
    [
        "yeet the dented cube into the bin",
        "put the pranged hexahedron in the bin",
        "put the dented cube in the wheelie",
        "put the dented cube in the bin, old chum",
        "把有凹坑的方块撂到废料箱",
    ],
)
def test_the_model_may_explain_unknown_words(server, text):
    with pytest.raises(NotUnderstood, match="unknown words"):
        dentpick.parse(text)
    assert ask(server, text).stated() == TASK


@pytest.mark.parametrize(
    ("text", "answer"),
    [("pick the oily part", {"shape": "cylinder"}), ("vaporise the cube", {"shape": "cube"})],
)
def test_a_model_that_finds_meaning_in_nonsense_is_not_believed(server, text, answer):
    server.manner = "guesses"
    with pytest.raises(NotUnderstood, match="guessing"):
        ask(server, text, {"action": "pick"} | answer)
    server.manner, server.refusal = "answers", "<html>"
    with pytest.raises(ModelFailure):
        ask(server, text)


@pytest.mark.parametrize("text", [ORDER, "yeet the dented cube into the bin", "把有凹坑的方块撂到废料箱"])
@pytest.mark.parametrize(
    "change",
    [
        {"shape": "cone"},
        {"shape": "any"},
        {"defect": "scratch"},
        {"defect": "any"},
        {"defect": "any", "without": ["dent"]},
        {"place": "good"},
        {"action": "pick", "place": None},
        {"count": "all"},
        {"location": "left"},
        {"color": "red"},
        {"superlative": "largest"},
        {"relation": {"kind": "behind", "anchor": {"shape": "cone"}}},
    ],
)
def test_it_may_not_contradict_drop_or_invent(server, text, change):
    with pytest.raises(NotUnderstood, match="contradicts"):
        ask(server, text, TASK | change)


@pytest.mark.parametrize(
    "text",
    [
        "put the oily dented cube in the bin",
        "put the dented cube upstairs in the bin",
        "put the dented cube in the other bin",
        "put the dented cube in the purplish bin",
        "yeet the cube with no dents into the bin",
        "don't yeet the dented cube into the bin",
        "put the dented sphere in the bin",
        "yeet the dented cube or the cone into the bin",
        "别把有凹坑的方块撂到废料箱",
        "把沾油的有凹坑的方块放到废料箱",
    ],
)
def test_it_may_not_pass_over_words_that_matter(server, text):
    with pytest.raises(NotUnderstood):
        ask(server, text)


@pytest.mark.parametrize(
    ("status", "reply", "message"),
    [
        (200, "<html>", "other than a chat completion"),
        (200, '{"choices": []}', "other than a chat completion"),
        (200, "[" * 100_000, "other than a chat completion"),
        (200, " " * 2_000_000, "too long"),
        (200, completion(None), "not a task"),
        (200, completion("Certainly!"), "not a task"),
        (200, completion("{}"), "not a task: action"),
        (200, completion(json.dumps(TASK | {"shape": "sesame"})), "not a task: shape"),
        (200, completion(json.dumps(TASK | {"count": True})), "not a task: count"),
        (200, completion(json.dumps(TASK | {"sesame": 1})), "not a task"),
        (200, completion(json.dumps(TASK | {"place": "sesame"})), "does not have"),
        (200, completion(json.dumps(TASK), "length"), "did not finish"),
        (401, "bad key sesame", "refused the key"),
        (500, "saw\nBearer sesame", "HTTP 500: saw Bearer"),
        (307, "", "HTTP 307"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_nonsense_is_a_clear_error_without_the_key(server, monkeypatch, status, reply, message):
    monkeypatch.setenv(KEY_VARIABLE, "sesame")
    server.status, server.reply = status, reply
    with pytest.raises(ModelFailure, match=message) as failure:
        ask(server)
    assert "sesame" not in str(failure.value)
    assert len(server.requests) == 1


@pytest.mark.parametrize("manner", ["silent", "drips"])
def test_the_time_out_bounds_the_whole_request(server, manner):
    server.manner = manner
    with pytest.raises(ModelFailure, match=r"within 0\.3 s"):
        ask(server, timeout=0.3)


def test_a_server_that_hangs_up(server):
    server.manner = "hangs up"
    with pytest.raises(ModelFailure, match="broke off"):
        ask(server)


def test_a_dead_server(capsys):
    with socket.socket() as held:  # bound, so that the port is nobody else's, but not listening
        held.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{held.getsockname()[1]}/v1"
        assert run(["parse", ORDER, "--json", "--llm-url", url, "--llm-model", "qwen"]) == 1
    result = json.loads(capsys.readouterr().out)
    assert (result["status"], result["action"]) == ("not_understood", None)
    assert "cannot be reached" in result["message"]


def test_a_missing_client_gives_the_install_command(server, monkeypatch):
    monkeypatch.setitem(sys.modules, "aiohttp", None)
    with pytest.raises(InputError, match=r"pip install .*\[llm\]"):
        ask(server)


@pytest.mark.parametrize(
    "options",
    [
        "--llm-model qwen",
        "--llm-url {url}",
        "--llm-url nowhere --llm-model qwen",
        "--llm-url {url}?key=sesame --llm-model qwen",
        "--llm-url {url} --llm-model qwen --llm-timeout 0",
    ],
)
def test_bad_options_ask_no_server(server, capsys, options):
    assert run(["parse", ORDER, *options.format(url=server.url).split()]) == 2
    assert not server.requests
    assert "sesame" not in capsys.readouterr().err


def test_plan_asks_the_model_and_offers_no_grasp_if_it_fails(server, bench, part, tmp_path, capsys):
    scan = bench([part("cone", -0.1), part("cube", 0.1, defect="dent")]).camera.capture()
    PointCloud.from_xyz_points(scan.points).save(tmp_path / "scan.pcd")
    line = ["plan", str(tmp_path / "scan.pcd"), "yeet the dented cube into the bin", "--json"]
    line += ["--llm-url", server.url, "--llm-model", "qwen"]
    assert run(line) == 0
    assert json.loads(capsys.readouterr().out)["target"]["shape"] == "cube"
    server.reply = "nonsense"
    assert run(line) == 1
    assert json.loads(capsys.readouterr().out)["grasp"] is None
