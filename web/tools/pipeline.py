"""What the first screenshot profiles: three threads that hand their work along."""

import ctypes
import json
import queue
import re
import threading
import zlib
from typing import Any, Callable

PR_SET_NAME = 15
ROUNDS = 9


def stage(name: str, work: Callable[[Any], Any], inbox: queue.Queue) -> queue.Queue:
    outbox: queue.Queue = queue.Queue(2)

    def run() -> None:
        ctypes.CDLL(None).prctl(PR_SET_NAME, name.encode())
        for _ in range(ROUNDS):
            outbox.put(work(inbox.get()))

    threading.Thread(target=run).start()
    return outbox


texts: queue.Queue = queue.Queue()
text = json.dumps({str(i * 7919 % 10007): [i, i / 3] for i in range(6000)})
for _ in range(ROUNDS):
    texts.put(text)
parsed = stage("parser", lambda text: json.dumps(json.loads(text)), texts)
ordered = stage("sorter", lambda text: " ".join(sorted(re.findall(r"\w+", text))), parsed)
packed = stage("packer", lambda text: zlib.compress(text.encode() * 12), ordered)
for _ in range(ROUNDS):
    packed.get()
