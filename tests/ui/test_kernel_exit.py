"""What a view sends while a real kernel shuts down."""

import queue

from jupyter_client.manager import start_new_kernel

PIXELS = 1 << 17  # ZeroMQ does not copy a buffer this large
# The last message waits behind a slow one until Python has begun to exit.
SENDS_AT_EXIT = f"""
import threading, time
from armlab.ui.shared.view import View

view = View("preview")

def emit(event):
    view.send({{"event": event}}, [bytes({PIXELS})])

def emit_behind_a_queue():
    get_ipython().kernel.iopub_thread.schedule(lambda: time.sleep(1))
    emit("queued")

emit("running")
threading._register_atexit(emit_behind_a_queue)
"""


def test_each_message_arrives_whole_or_not_at_all():
    manager, client = start_new_kernel()
    sizes = {}
    try:
        client.execute("import atexit; atexit.register(lambda: (emit('late'), time.sleep(0.5)))")
        client.execute(SENDS_AT_EXIT)
        while True:
            message = client.get_iopub_msg(timeout=60 if len(sizes) < 2 else 1)
            if event := message["content"].get("data", {}).get("content", {}).get("event"):
                sizes[event] = [len(buffer) for buffer in message["buffers"]]
                if event == "running":
                    client.shutdown()
    except queue.Empty:
        assert sizes == {"running": [PIXELS], "queued": [PIXELS]}
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
