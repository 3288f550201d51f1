"""Making a plan's calls in parallel, within its caps, and backing off while the server is busy."""

import threading
import time
from collections import Counter, deque
from collections.abc import Callable
from typing import Any, NamedTuple

from ciphe.adapters.language_models import chat
from ciphe.model_raters import ReplyKind
from ciphe.rating import replies
from ciphe.service.rating.rating_plans import RatingPlan, Task

WAITS = (1, 2, 4, 8, 16, 32)
"""Seconds before each retry of a page, unless the server asks for more."""
LONGEST_WAIT = 300
MISSES_IN_A_ROW = 5


class Reply(NamedTuple):
    kind: ReplyKind
    answer: dict[str, Any]
    problem: str | None = None
    completion: chat.Completion = chat.Completion("")


class Calls:
    """One run. Each reply is given to `store` by the thread that got it, so that Ctrl+C cannot drop one.

    Until the server has given a reply there is one call at a time, so a mistake costs a single call.
    """

    def __init__(self, plan: RatingPlan, store: Callable[[Task, Reply, bool], None]) -> None:
        request = plan.request
        self.made = 0
        self.tokens = 0
        """As the server reported them. A call counts at its upper bound until then, or if it never does."""
        self.kinds = Counter[ReplyKind]()
        self.last_problem: str | None = None
        self.capped = False
        self.error: BaseException | None = None
        self._plan = plan
        self._store = store
        self._chat = chat.Chat(
            request.endpoint,
            request.model,
            float(request.temperature),
            int(request.reply_tokens),
            request.timeout,
        )
        self._by_schema = bool(request.schema) if plan.by_schema is None else plan.by_schema
        self._queue = deque((task, 0) for task in plan.tasks)
        self._changed = threading.Condition()
        self._under_way = 0
        self._misses = 0
        self._replied = False
        self._resume_at = 0.0

    def run(self, on_interrupt: Callable[[], None]) -> None:
        """Work until all is asked, a cap is reached or `error` is set. Ctrl+C waits for calls under way."""
        try:
            for _ in range(self._plan.request.parallel):
                threading.Thread(target=self._work, daemon=True).start()  # A second Ctrl+C does not wait.
            self._wait()
        except KeyboardInterrupt as interrupt:
            self._stop(interrupt)
            on_interrupt()
            self._wait()
            raise

    @property
    def _over(self) -> bool:
        return self.capped or self.error is not None or not (self._queue or self._under_way)

    def _wait(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._over and not self._under_way)

    def _stop(self, error: BaseException) -> None:
        with self._changed:
            self.error = self.error or error
            self._changed.notify_all()

    def _work(self) -> None:
        while taken := self._take():
            try:
                self._call(*taken)
            except Exception as error:  # It is raised in the caller's thread, once the others have ended.
                self._stop(error)
            with self._changed:
                self._under_way -= 1
                self._changed.notify_all()

    def _take(self) -> tuple[Task, int] | None:
        """Wait for the turn of the next task, and count its call against the caps before it is made."""
        with self._changed:
            while not self._over:
                pause = self._resume_at - time.monotonic()
                if not self._queue or not self._fits(self._queue[0][0]):
                    if self._under_way:
                        self._changed.wait()
                    else:
                        self.capped = True
                        self._changed.notify_all()
                elif pause > 0:
                    self._changed.wait(pause)
                elif self._under_way and not self._replied:
                    self._changed.wait()
                else:
                    self.made += 1
                    self._under_way += 1
                    self.tokens += self._bound(self._queue[0][0])
                    return self._queue.popleft()
            return None

    def _bound(self, task: Task) -> int:
        return task.input_tokens_at_most + self._plan.request.reply_tokens

    def _fits(self, task: Task) -> bool:
        most = self._plan.request.max_tokens
        return self.made < self._plan.max_calls and (most is None or self.tokens + self._bound(task) <= most)

    def _call(self, task: Task, retries: int) -> None:
        try:
            completion = self._chat.complete(task.system, task.user, task.schema if self._by_schema else None)
        except chat.ChatError as error:
            if not error.may_have_cost:
                self._settle(task, 0)
            self._recover(task, retries, error)
            return
        if completion.input_tokens is not None and completion.output_tokens is not None:
            self._settle(task, completion.input_tokens + completion.output_tokens)
        self._keep(task, _reply(task, completion))

    def _settle(self, task: Task, tokens: int) -> None:
        with self._changed:
            self.tokens += tokens - self._bound(task)

    def _recover(self, task: Task, retries: int, error: chat.ChatError) -> None:
        """Ask again, go on to the next page, or raise the error to end the run."""
        failure = Reply(ReplyKind.FAILED, {}, str(error))
        match error:
            case chat.SchemaRejected() if self._plan.by_schema is None and not self._replied:
                self._by_schema = False
                self._retry(task, retries, 0)
            case chat.LimitRenamed():
                self._retry(task, retries, 0)
            case chat.Failed():
                self._keep(task, failure)
            case chat.Unreachable() if not self._replied:
                raise error
            case chat.Busy(retry_after=seconds) if seconds > LONGEST_WAIT:
                raise chat.ChatError(f"{error} It asks for a pause of {seconds / 60:,.0f} minutes.")
            case chat.Busy(retry_after=seconds) if retries < len(WAITS):
                self.last_problem = str(error)
                self._retry(task, retries + 1, max(seconds, WAITS[retries]))
            case chat.Busy():
                self._keep(task, failure)
                raise error
            case _:
                raise error

    def _retry(self, task: Task, retries: int, pause: float) -> None:
        """Put a task back at the front. Every thread keeps the pause, since they share the server's limit."""
        with self._changed:
            self._queue.appendleft((task, retries))
            self._resume_at = max(self._resume_at, time.monotonic() + pause)

    def _keep(self, task: Task, reply: Reply) -> None:
        self._store(task, reply, self._by_schema)
        with self._changed:
            self.kinds[reply.kind] += 1
            self._replied |= reply.kind != ReplyKind.FAILED
            self.last_problem = reply.problem or self.last_problem
            self._misses = self._misses + 1 if reply.problem else 0
            if self._misses >= MISSES_IN_A_ROW:
                raise chat.ChatError(f"{self._misses} pages in a row got no answer. {reply.problem}")


def _reply(task: Task, completion: chat.Completion) -> Reply:
    if completion.refused:
        return Reply(ReplyKind.REFUSED, {}, f"The model refused: {completion.text[:200]!r}.", completion)
    if completion.truncated:
        problem = "A reply was cut off. A model that reasons may need more tokens for each."
        return Reply(ReplyKind.TRUNCATED, {}, problem, completion)
    try:
        answer = replies.read(completion.text, task.condition, task.shown)
    except ValueError as error:
        problem = f"A reply was malformed, as {error}: {completion.text[:200]!r}."
        return Reply(ReplyKind.MALFORMED, {}, problem, completion)
    return Reply(ReplyKind.ANSWERED, answer, None, completion)
