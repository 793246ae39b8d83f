import re
from pathlib import Path

import jsonschema

README = Path(__file__).parents[4] / "plugins/frontends/server/README.md"


async def test_the_document_describes_the_routes_and_their_real_answers(kit, served):
    await served.start()
    document = (await served.http.get("/openapi.json")).json()
    described = {(m.upper(), path) for path, methods in document["paths"].items() for m in methods}
    listed = set(re.findall(r"^\| `(GET|POST) (\S+)`", README.read_text(), re.MULTILINE))
    assert described == listed - {("GET", "/openapi.json")}
    tried = set()

    def check(value, content):
        schema = content["content"]["application/json"]["schema"]
        assert schema
        jsonschema.Draft202012Validator(schema | {"components": document["components"]}).validate(
            value
        )

    async def call(method, path, status, session="", body=None, **options):
        response = await served.http.request(method, path.format(id=session), json=body, **options)
        assert response.status_code == status, response.text
        operation = document["paths"][path][method.lower()]
        check(response.json(), operation["responses"][str(status) if status < 400 else "default"])
        if body and status < 400:
            check(body, operation["requestBody"])
        tried.add((method, path))
        return response.json()

    kit.model.calls("write_file", path="a.txt", content="one").says("\udc80")  # Half a pair.
    kit.model.says("Heard.")
    later = {"prefer": "respond-async"}
    one = (await call("POST", "/v1/chat", 202, body={"message": "Go"}, headers=later))["session"]
    async with served.follow(one) as stream:
        await stream.until("snapshot")
        if not (await served.get(f"sessions/{one}"))["questions"]:
            await stream.until("question_asked")
        [asked] = (await call("GET", "/v1/sessions/{id}", 200, one))["questions"]
        await call(
            "POST", "/v1/sessions/{id}/answer", 200, one, {"id": asked["id"], "choice": "no"}
        )
        await stream.until("turn_ended")
        await call("POST", "/v1/sessions/{id}/steer", 202, one, {"message": "More"})
        await stream.until("turn_ended")
    snapshot = await call("GET", "/v1/sessions/{id}", 200, one)
    assert [m["text"] for m in snapshot["messages"][3:]] == ["\udc80", "More", "Heard."]
    await call("POST", "/v1/sessions/{id}/abort", 200, one)
    for path in "/v1/profiles", "/v1/models", "/v1/commands", "/v1/sessions", "/healthz":
        await call("GET", path, 200)
    await call("GET", "/v1/sessions/{id}/events", 404, "nope")
    await call("GET", "/v1/sessions", 400, params={"limit": -1})
    await call("POST", "/v1/chat", 400, body={"message": 1})
    assert tried == described
    schemas = document["components"]["schemas"]
    assert "cache_read" in schemas["Usage"]["properties"]
    assert "HTTPValidationError" not in schemas
    assert (await served.http.head("/healthz")).status_code == 200
