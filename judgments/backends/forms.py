"""The one way to save a backend, for the pages and the API."""

from collections.abc import Callable
from typing import Any

import msgspec
from django import forms

from judgments.backends.models import SavedBackend
from judgments.core.backends.addresses import PATHS, full_address
from judgments.core.backends.keys import checked_key
from judgments.core.backends.specs import (
    BUILT_IN,
    checked_key_variable,
    checked_model,
    checked_name,
    parse_options,
)
from judgments.core.errors import InputError, Problem


def _price(tokens: str, help_text: str = "") -> forms.FloatField:
    label = f"USD per million {tokens} tokens"
    return forms.FloatField(label=label, help_text=help_text, required=False, min_value=0, max_value=1e6)


class BackendForm(forms.ModelForm):  # type: ignore[type-arg]
    url = forms.CharField(label="Address", max_length=2000, help_text="The server's base or its full address.")
    # Neither way to give a key is filled in when editing, so a key follows a new address only when asked to.
    key = forms.CharField(
        label="Paste a key",
        required=False,
        widget=forms.PasswordInput(attrs={"autocomplete": "new-password"}),
        help_text="Stored encrypted and never shown again.",
    )
    key_variable = forms.CharField(
        label="Or name an environment variable",
        required=False,
        help_text="Set on the server and its workers. The name ends in _API_KEY.",
    )
    remove_key = forms.BooleanField(label="Remove the key", required=False)
    usd_per_million_input = _price("input")
    usd_per_million_output = _price("output")
    usd_per_million_cached_input = _price("cached input", "Leave empty if they cost as much as other input.")
    requests_per_minute = forms.IntegerField(
        required=False, min_value=1, max_value=10**9, help_text="Leave empty for no limit."
    )
    options = forms.CharField(
        label="Extra request fields",
        required=False,
        max_length=10_000,
        widget=forms.Textarea(attrs={"rows": 3, "placeholder": '{"max_tokens": 2000}'}),
        help_text="A JSON object that is added to each request; null removes a field. Everyone can read it.",
    )

    class Meta:
        model = SavedBackend
        fields = (
            "name",
            "protocol",
            "url",
            "model",
            "region",
            "usd_per_million_input",
            "usd_per_million_output",
            "usd_per_million_cached_input",
            "requests_per_minute",
        )
        help_texts = {
            "name": "Shown in reports, and what the command calls it.",
            "model": "As the server knows it. For a workflow: OFF, SHADOW or ENFORCE.",
            "region": "Recorded with each run, since latency depends on it.",
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._old_url, self._old_protocol = self.instance.url, self.instance.protocol
        if self.instance.options:
            self.initial["options"] = msgspec.json.format(self.instance.options_json)

    def clean_name(self) -> str:
        name = self._checked(checked_name, "name")
        if name in BUILT_IN:
            raise forms.ValidationError("A built-in backend has this name. Choose another.")
        if SavedBackend.objects.filter(name=name).exclude(pk=self.instance.pk).exists():
            raise forms.ValidationError("Another saved backend has this name. Choose another.")
        return name

    def clean_url(self) -> str:
        protocol, url = self.cleaned_data.get("protocol", ""), self.cleaned_data["url"]
        if protocol != self._old_protocol and protocol in PATHS and self._old_protocol in PATHS:
            # The ending was added for the old protocol, and would send the new one to the wrong place.
            path, mark, query = url.partition("?")
            url = path.removesuffix(PATHS[self._old_protocol]) + mark + query
        if "YOUR-RESOURCE" in url:
            raise forms.ValidationError("Put the name of your Azure resource in place of YOUR-RESOURCE.")
        return self._checked(lambda _: full_address(protocol, url), "url")

    def clean_model(self) -> str:
        return self._checked(lambda model: checked_model(self.cleaned_data.get("protocol", ""), model), "model")

    def clean_key(self) -> str:
        return self._checked(checked_key, "key")

    def clean_key_variable(self) -> str:
        return self._checked(checked_key_variable, "key_variable")

    def clean_region(self) -> str:
        region: str = self.cleaned_data["region"]
        if not region.isprintable():
            raise forms.ValidationError("Write the region on one line, without control characters.")
        return region

    def clean_options(self) -> str:
        def compact(text: str) -> str:
            return msgspec.json.encode(parse_options(self.cleaned_data.get("protocol", ""), text)).decode()

        return self._checked(compact, "options") or "{}"

    def clean(self) -> None:
        super().clean()
        given = self.cleaned_data
        if given.get("key") and given.get("key_variable"):
            self.add_error("key_variable", "Paste a key or name a variable, not both.")
        prices = ("usd_per_million_input", "usd_per_million_output")
        missing = [price for price in prices if price in given and given[price] is None]
        if len(missing) == 1:
            self.add_error(missing[0], "Give both prices or neither. Write 0 if these tokens are free.")
        if missing and given.get("usd_per_million_cached_input") is not None:
            self.add_error("usd_per_million_cached_input", "Give the input and output prices too.")

    def save(self, commit: bool = True) -> SavedBackend:
        from judgments.backends.encryption import encrypt

        saved: SavedBackend = self.instance
        key, variable = self.cleaned_data["key"], self.cleaned_data["key_variable"]
        if key or variable or self.cleaned_data["remove_key"] or saved.url != self._old_url:
            saved.encrypted_key = encrypt(key, saved.url) if key else ""
            saved.key_variable = variable
        saved.options_json = self.cleaned_data["options"]
        super().save(commit)
        return saved

    def save_or_refuse(self) -> SavedBackend:
        if not self.is_valid():
            errors = self.errors.items()
            raise InputError(
                *(Problem(str(cause), field=field) for field, causes in errors for cause in causes)
            )
        return self.save()

    def _checked(self, check: Callable[[str], str], field: str) -> str:
        text: str = self.cleaned_data[field]
        try:
            return text and check(text)
        except InputError as error:
            raise forms.ValidationError([f"{found.cause} {found.remedy}" for found in error.problems]) from None
