"""As much of the Hub as pushing and loading use, served on this machine. Every repository needs the token."""

import base64
import hashlib
import json
import re
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlparse

TOKEN = "hf_for_the_mock"


class Hub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files = defaultdict(dict)  # By repository and branch.

    def at(self, repository, revision):
        """A commit's hash is that of its branch's name."""
        for (name, branch), files in self.files.items():
            if name == repository and revision in (branch, sha(branch.encode())):
                return sha(branch.encode()), files
        return None, {}


def sha(data):
    return hashlib.sha1(data).hexdigest()


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def answer(self, body, status=200, **headers):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(data), **headers}.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(data if self.command != "HEAD" else b"")

    def do_POST(self):
        body, path = self.rfile.read(int(self.headers["Content-Length"])), unquote(urlparse(self.path).path)
        found = re.fullmatch(r"/api/models/([^/]+/[^/]+)/(preupload|commit|branch)/(.+)", path)
        if self.headers.get("Authorization") != f"Bearer {TOKEN}" and "validate" not in path:
            self.answer({}, 401)
        elif path == "/api/repos/create":
            self.answer({"url": f"{self.server.url}/me/{json.loads(body)['name']}"})
        elif found and found[2] == "preupload":
            files = json.loads(body)["files"]
            self.answer({"files": [{"path": f["path"], "uploadMode": "regular", "shouldIgnore": False} for f in files]})
        elif found and found[2] == "commit":
            added = [line["value"] for line in map(json.loads, body.splitlines()) if line["key"] == "file"]
            self.server.files[found[1], found[3]] |= {one["path"]: base64.b64decode(one["content"]) for one in added}
            commit = sha(found[3].encode())
            self.answer({"commitUrl": f"{self.server.url}/{found[1]}/commit/{commit}", "commitOid": commit})
        else:
            self.answer({})

    def do_GET(self):
        pattern = r"(?:/api/models)?/([^/]+/[^/]+)(?:/(resolve|revision|tree)/([^/]+)/?(.*))?"
        found = re.fullmatch(pattern, unquote(urlparse(self.path).path))
        if not found or self.headers.get("Authorization") != f"Bearer {TOKEN}":
            return self.answer({}, 401, X_Error_Code="RepoNotFound")
        repository, kind, revision, name = found.groups()
        commit, files = self.server.at(repository, revision or "main")
        missing = {"status": 404, "X_Error_Code": "EntryNotFound"}
        if kind == "resolve" and name not in files and (commit or name == "README.md"):
            self.answer({}, **missing, **({"X_Repo_Commit": commit} if commit else {}))
        elif not commit:
            self.answer({}, 404, X_Error_Code="RevisionNotFound")
        elif kind == "resolve":
            self.answer(files[name], ETag=f'"{sha(files[name])}"', X_Repo_Commit=commit)
        elif kind == "tree":
            inside = {path: data for path, data in files.items() if path.startswith(name)}
            listed = [{"type": "file", "path": p, "size": len(data), "oid": sha(data)} for p, data in inside.items()]
            self.answer(listed) if listed else self.answer({}, **missing)
        else:
            self.answer({"id": repository, "sha": commit, "siblings": [{"rfilename": path} for path in files]})

    do_HEAD = do_GET
