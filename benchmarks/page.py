"""What the page adds to the Python calls, and whether a crowd can answer during a run.

    python benchmarks/page.py DATA/mirflickr/photos.csv [--vectors F.npy] [--workspace DIR] [OVERRIDE ...]

The page runs in a process of its own, on loopback. A `--workspace` is copied first, and only saves the build.
"""

import argparse
import multiprocessing
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median, quantiles

import httpx
from measure import header, row, timed

import tagscout
from tagscout.store import keys
from tagscout.web.server import page_server
from tagscout.web.site import PAGE

QUESTION = re.compile(r'name="photo" value="(\w+)"')


def serve(workspace, listener):
    page_server(workspace, "127.0.0.1", listener.getsockname()[1], None)[0].run([listener])


def milliseconds(call, *arguments, **named):
    took, result = timed(call, *arguments, **named)
    if isinstance(result, httpx.Response):
        result.raise_for_status()
    return 1000 * took


def compare(library, client, repeats):
    """Each step in Python and over HTTP, in turns, on twin hunts."""
    tags = [tag for tag, _ in library.complete("", repeats)]
    example = library.snapshot.ids([0])
    ours, theirs = (library.find(example, budget=repeats + 1, name=name) for name in ("in Python", "over HTTP"))
    named = {"name": theirs.name}
    times = {"search": [], "answer": [], "next question and results": []}
    for tag in tags:
        python = milliseconds(library.search, tag, PAGE + 1)
        times["search"].append((python, milliseconds(client.get, "/search", params={"q": tag})))
    for turn in range(repeats):
        python = milliseconds(lambda: (ours.questions(count=1), ours.results()))
        times["next question and results"].append((python, milliseconds(client.get, "/hunt", params=named)))
        python = milliseconds(ours.answer, ours.held()[0], turn % 2 == 0)
        reply = {"photo": theirs.held()[0], "said": ("yes", "no")[turn % 2]}
        times["answer"].append((python, milliseconds(client.post, "/hunt/answer", params=named, json=reply)))
    header("Median, ms", "Python", "HTTP", "Added")
    for step, pairs in times.items():
        if pairs:
            python, http = map(median, zip(*pairs, strict=True))
            print(f"| {step} | {python:.1f} | {http:.1f} | {median(b - a for a, b in pairs):.1f} |")


def views(library, client, repeats):
    photos, get = library.snapshot.photos.slice(0, repeats).to_pylist(), partial(milliseconds, client.get)
    header("Over HTTP, ms", "First", "Again")
    for name, path, query in [
        ("overview", "/", {}),
        ("group", "/group", {"number": 1}),
        ("photo", "/photo", {"id": photos[0]["id"]}),
        ("review", "/review", {}),
    ]:
        first, *again = (get(path, params=query) for _ in range(6))
        print(f"| {name} | {first:.1f} | {median(again):.1f} |")
    if pictured := [photo["id"] for photo in photos if photo["pixels"]]:
        first, again = (median(get("/picture", params={"id": photo}) for photo in pictured) for _ in range(2))
        print(f"| thumbnail | {first:.1f} | {again:.1f} |")


def crowd(library, address, workers, command):
    """Workers answer without a pause from before a run starts until after it has published."""
    hunt, before = library.find(library.snapshot.ids([0]), budget=10**6, name="crowd"), library.last_run.number
    for number in range(workers):
        keys.invite(library.store, hunt.name, f"worker {number}")
    links = [link for link in keys.invitations(library.store) if link.hunt == hunt.name]

    def work(link):
        confirmed, errors, waits, running = [], 0, [], True
        with httpx.Client(base_url=f"{address}/work/", timeout=120, trust_env=False) as client:
            while running:
                running, start = run.poll() is None, time.perf_counter()
                try:
                    for alias in QUESTION.findall(client.get(link.key).raise_for_status().text):
                        photo, said = hunt.held(link.worker)[0], "yes" if alias[0] < "4" else "no"
                        client.post(f"{link.key}/answer", json={"photo": alias, "said": said}).raise_for_status()
                        confirmed.append(((photo, link.worker), said))
                except httpx.HTTPError:
                    errors += 1
                waits.append(time.perf_counter() - start)
        return confirmed, errors, waits

    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as run, ThreadPoolExecutor(workers) as pool:
        start, (confirmed, errors, waits) = time.perf_counter(), zip(*pool.map(work, links), strict=True)
    seconds, confirmed = time.perf_counter() - start, [answer for part in confirmed for answer in part]
    stored = tagscout.Library(library.store.root).hunt(hunt.name).record.answers
    lost = sum(stored.get(pair) != said for pair, said in confirmed)
    cuts = quantiles([wait for part in waits for wait in part], n=20)
    header("Workers", "Runs published", "Seconds", "Answers", "Errors", "Lost", "Question and answer, s: median", "95%")
    published, waited = library.last_run.number - before, f"{cuts[9]:.2f} | {cuts[18]:.2f}"
    row(workers, published, f"{seconds:.0f}", len(confirmed), sum(errors), lost, waited)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("source")
    parser.add_argument("overrides", nargs="*")
    parser.add_argument("--vectors")
    parser.add_argument("--workspace")
    parser.add_argument("--repeats", type=int, default=21)
    parser.add_argument("--workers", type=int, default=20)
    given = parser.parse_intermixed_args()
    with tempfile.TemporaryDirectory() as folder, socket.create_server(("127.0.0.1", 0)) as listener:
        workspace, address = Path(folder, "workspace"), f"http://127.0.0.1:{listener.getsockname()[1]}"
        if given.workspace:
            shutil.copytree(given.workspace, workspace, ignore=shutil.ignore_patterns("thumbnails"))
        command = [sys.executable, "-m", "tagscout", "run", given.source, "--workspace", str(workspace)]
        command += [*(["--vectors", given.vectors] if given.vectors else []), *given.overrides]
        subprocess.run(command, check=True)
        library = tagscout.Library(workspace)
        server = multiprocessing.get_context("spawn").Process(target=serve, args=(workspace, listener))
        server.start()
        try:
            with httpx.Client(base_url=address, timeout=120, follow_redirects=True, trust_env=False) as client:
                client.get("/run")
                compare(library, client, given.repeats)
                views(library, client, given.repeats)
            if given.workers:  # another k makes the run redo every stage after the features
                crowd(library, address, given.workers, [*command, "neighbours.k=49"])
        finally:
            server.terminate()
            server.join()


if __name__ == "__main__":
    main()
