"""Starts tine gui, and talks to it."""

import http.client
import json
import time
from urllib.parse import quote, urlencode, urlsplit

import pytest


class Gui:
    def __init__(self, tine, *arguments, **options):
        self.process = tine.start("gui", *arguments, **options)
        self.url = self.process.stdout.readline().strip()
        assert self.url, self.process.stderr.read()
        self.port = urlsplit(self.url).port
        self.token = self.url.split("token=")[1]

    def request(self, method, path, body=None, headers=None, **options):
        """Returns the response, with its `body`. A header of None is left out."""
        usual = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"}
        headers = {k: v for k, v in {**usual, **(headers or {})}.items() if v is not None}
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)
        try:
            connection.request(method, path, body, headers, **options)
            response = connection.getresponse()
            response.body = response.read().decode()
        finally:
            connection.close()
        return response

    def text(self, route, status=200, **parameters):
        """In the name of a parameter, _ stands for -. A list repeats it."""
        query = urlencode({k.replace("_", "-"): v for k, v in parameters.items()}, doseq=True)
        response = self.request("GET", f"/api/v1/{quote(route)}?{query}")
        assert response.status == status, response.body
        return response.body

    def get(self, route, status=200, **parameters):
        return json.loads(self.text(route, status, **parameters))

    def view(self, name, result="r000hs", **parameters):
        return self.get(f"results/{result}/{name}".rstrip("/"), **parameters)

    def rows(self, name, **parameters):
        return self.view(name, **{"limit": 10000, **parameters})["rows"]

    def function(self, name, result="r000hs"):
        rows = self.rows("bottom-up", result=result, total="true")
        return next(row["function"] for row in rows if row["Function"] == name)

    def post(self, route, status=200, **body):
        response = self.request("POST", f"/api/v1/{route}", json.dumps(body))
        assert response.status == status, response.body
        return json.loads(response.body)

    def wait(self, job, until=lambda job: job["state"] != "running"):
        deadline = time.monotonic() + 200
        while not until(job := self.get(f"jobs/{job['id']}")):
            assert job["state"] == "running" and time.monotonic() < deadline, job
            time.sleep(0.02)
        return job

    def stop(self):
        """A leak or any other finding of a sanitizer shows in the status."""
        if self.process.returncode is None:
            self.process.terminate()
            errors = self.process.communicate(timeout=120)[1]
            assert self.process.returncode == 0, errors


@pytest.fixture
def serve(tine):
    """serve(ARGUMENT...) runs tine gui in the test's folder until the test ends."""
    started = []

    def start(*arguments, user=None, opens=False, **options):
        arguments = arguments if opens else ("-no-open", *arguments)
        started.append(Gui(tine.as_user(user), *arguments, **options))
        return started[-1]

    yield start
    for gui in started:
        gui.stop()


def exported(html):
    """The data in a page from tine export html."""
    return json.loads(html.split('id="tine-export">', 1)[1].split("</script>")[0])
