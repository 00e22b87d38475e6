"""Recording a result so that sending it again does not count it again."""

from __future__ import annotations

import hashlib
import json
import math
from typing import Any

from matscout.errors import MatscoutError
from matscout.mapping.campaign import MapCampaign
from matscout.web.folder import AnyCampaign
from matscout.web.schemas import Tell, Told


def tell_once(campaign: AnyCampaign, result: Tell) -> Told:
    """The mark of a request is kept in the log, so a retry is known even after a restart."""
    key = campaign.resolve(result.key)
    # The content is part of the mark: a client whose counter starts again at 1 loses nothing.
    mark = "web:" + hashlib.sha256(json.dumps(result.model_dump()).encode()).hexdigest()[:32]
    with campaign.batch() as added:
        own = [entry for entry in campaign.entries() if entry.key == key]
        if result.request_id is None:
            if own and (own[-1].token or "").startswith(mark):
                return Told(key=key, entry=own[-1].number, repeated=True)
            mark += f":{campaign.revision}"
        _record(campaign, result, mark)
    numbers = (entry.number for entry in added or own if entry.token == mark)
    return Told(key=key, entry=next(numbers, None), repeated=not added)


def _record(campaign: AnyCampaign, result: Tell, token: str) -> None:
    value = _nan_for_null(result.value)
    if not isinstance(campaign, MapCampaign):
        if result.outcome == "skipped":
            raise MatscoutError('Only areas are skipped. For a sample, say "aborted".')
        campaign.tell(
            result.key,
            value,
            outcome=result.outcome,
            purity=result.purity,
            variance=result.variance,
            note=result.note,
            token=token,
        )
    elif result.outcome == "skipped" and value is None:
        campaign.skip(result.key, note=result.note, token=token)
    elif value is None or isinstance(value, dict) or result.outcome or result.purity is not None:
        raise MatscoutError('An area takes either readings as its value, or the outcome "skipped".')
    else:
        campaign.tell(result.key, value, variance=result.variance, note=result.note, token=token)


def _nan_for_null(value: Any) -> Any:
    if isinstance(value, list):
        return [math.nan if item is None else _nan_for_null(item) for item in value]
    return value
