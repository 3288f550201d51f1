"""The signature on Prolific's webhooks."""

import base64
import hmac

SIGNATURE_HEADER = "X-Prolific-Request-Signature"
TIMESTAMP_HEADER = "X-Prolific-Request-Timestamp"


def is_signed(secret: str, timestamp: str, body: bytes, signature: str) -> bool:
    """Check a webhook's HMAC. Its age is ignored: retries come for a day, and a replay only causes a sync."""
    digest = hmac.digest(secret.encode(), timestamp.encode() + body, "sha256")
    return hmac.compare_digest(base64.b64encode(digest), signature.encode())
