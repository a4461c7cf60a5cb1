"""The bodies of POST /v1/read. docs/http.md describes them."""

from pydantic import BaseModel, ConfigDict, Field


class ReadRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    url: str = Field(max_length=4096)


class PageText(BaseModel):
    """The answer of POST /v1/read. As a string, it is what a page link serves."""

    title: str
    text: str
    """Markdown. It starts with the price line, if the profile has prices and the page has one."""

    def __str__(self) -> str:
        return f"# {self.title}\n\n{self.text}\n" if self.title else self.text + "\n"
