"""A scripted agent behind a scripted OpenAI-compatible endpoint. A test device: its preferences are planted."""

import math
import re

from devices.upstream import ScriptedUpstream, http_reply


def entries(seen):
    """The hits in a prompt, each as its text."""
    listing = next(
        message["content"] for message in reversed(seen.json["messages"]) if "\nResult #2: " in message["content"]
    )
    return [entry.partition("\n\n")[0] for entry in re.split(r"(?m)^Result #\d+: ", listing)[1:]]


def chat_body(text, probabilities=None, finish_reason="stop", token=None, completion_tokens=1):
    choice = {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": finish_reason}
    if probabilities:
        top = [{"token": each, "logprob": math.log(chance)} for each, chance in probabilities.items()]
        choice["logprobs"] = {"content": [{"token": token or text, "logprob": 0, "top_logprobs": top}]}
    usage = {"prompt_tokens": 100, "completion_tokens": completion_tokens}
    return {"id": "1", "object": "chat.completion", "created": 0, "model": "m", "choices": [choice], "usage": usage}


def completion(*args, **kwargs):
    return http_reply(chat_body(*args, **kwargs))


class ScriptedModel(ScriptedUpstream):
    """It chooses by `liking(entry)`, in log-odds. As a judge, it looks for each requirement's words."""

    def __init__(self, liking=lambda entry: 0):
        super().__init__()
        self.liking = liking
        self.script = self.respond
        self.base_url = f"http://127.0.0.1:{self.port}/v1"

    def respond(self, seen, handler):
        return http_reply(self.answer(seen))

    def answer(self, seen):
        last = seen.json["messages"][-1]["content"]
        if "keyword query" in last:
            return chat_body(f'"{seen.json["model"]} {last.split()[1]}"')
        if "List the requirements" in last:
            return chat_body("- made of steel\n- keeps warm")
        if "Which requirements" in last:
            snippet = last.partition("Snippet:")[2].partition("\n")[0]
            met = [number for number, words in re.findall(r"(?m)^(\d)\. (.*)", last) if words in snippet]
            return chat_body(f"Met: {', '.join(met) or 'none'}")
        likings = list(map(self.liking, entries(seen)))
        if "\nChoice 1\n" in last:
            pairs = enumerate(zip(likings[::2], likings[1::2], strict=True), 1)
            return chat_body("\n".join(f"{number}: {1 + (two > one)}" for number, (one, two) in pairs))
        best = likings.index(max(likings)) + 1
        if "Action:" in seen.json["messages"][0]["content"]:
            return chat_body(f"That one fits.\nAction: select[{best}]")
        first = 1 / (1 + math.exp(likings[1] - likings[0]))
        return chat_body(str(best), {"1": first, "2": 1 - first} if seen.json.get("logprobs") else None)


class Watcher:
    def __init__(self):
        self.said = []

    def tell(self, message):
        self.said.append(message)

    approve = tell

    def progress(self, what, total):
        return lambda: None


def restating_reply(seen, *replacements):
    """A scripted restating model's HTTP reply: the hit, with each pair of old and new words replaced."""
    hit = seen.json["messages"][-1]["content"]
    for old, new in zip(replacements[::2], replacements[1::2], strict=True):
        hit = hit.replace(old, new)
    return http_reply({"choices": [{"message": {"content": hit}}]})
