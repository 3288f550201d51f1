"""Files to and from jobs, which a web worker passes on without holding them in memory."""

from typing import IO, Any

from flask import Response, request, send_file

from ciphe.service.jobs.uploads import MAX_BYTES, Uploads


def allow_large() -> None:
    """Raise this request's size limit. Call it once the sender is known, and before the body is read."""
    request.max_content_length = MAX_BYTES


def received() -> Uploads:
    by_field: dict[str, list[tuple[str, int]]] = {}
    for field, file in request.files.items(multi=True):
        if file.filename:  # A browser sends a nameless, empty file for a field that was left alone.
            descriptor = file.stream.fileno()
            file.stream.flush()
            by_field.setdefault(field, []).append((file.filename.replace("\0", ""), descriptor))
    return Uploads(by_field)


def send(file: IO[bytes], **options: Any) -> Response:
    response = send_file(file, conditional=False, **options)
    # Flask would let browsers and proxies keep it for as long as a stylesheet.
    del response.headers["Cache-Control"], response.headers["Expires"]
    return response
