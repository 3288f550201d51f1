"""Files of answers, in any format that is registered under the `ciphe.formats` entry point."""

from ciphe.adapters.formats.protocol import Contents, Field, Format, Skipped, Study

__all__ = ["Contents", "Field", "Format", "Skipped", "Study"]
