"""Any sequence of verbs, against a plain model of the seats and the rows."""

import os

import msgspec
import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

import harmless_team as team
from harmless_team.records import EDGE_KINDS, REASONS, Edge, Step
from harmless_team.rows import add_workflow
from harmless_team.seats import add_edge, add_seat, add_work, remove_seat
from harmless_team.specs import load_spec
from harmless_team.store import check_rig

SEATS = st.sampled_from(["dev-build@starter", "dev-review@starter", "qa-lead@starter"])
SESSIONS = st.sampled_from(["one", "two"])
ACTORS = st.sampled_from([None, None, None, "one", "two"])
PICKS = st.integers(0, 20)
with_rows = precondition(lambda self: self.rows)


class Verbs(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.rig = self.before = load_spec("starter")
        self.sessions = {seat.address: "" for seat in self.rig.seats}
        self.work = {address: [] for address in self.sessions}
        self.rows = {}
        self.steps_after = {}

    def attempt(self, allowed, operation, *arguments, **options):
        self.before = self.rig
        if allowed:
            self.rig = operation(self.rig, *arguments, **options)
        else:
            with pytest.raises(team.TeamError):
                operation(self.rig, *arguments, **options)
        return allowed

    def opened(self, seat):
        row_id = str(len(self.rows) + 1)
        self.rows[row_id] = (seat, "open")
        return row_id

    def move(self, pick, actor, start, end, operation, *arguments, unless=lambda row_id: False):
        """Mostly picks a row that the verb suits, so that runs get deep."""
        suited = [row_id for row_id, (_, state) in self.rows.items() if state in start]
        among = suited if suited and pick < 15 else list(self.rows)
        row_id = among[pick % len(among)]
        seat, state = self.rows[row_id]
        allowed = state in start and actor in (None, self.sessions.get(seat)) and not unless(row_id)
        if not self.attempt(allowed, operation, row_id, *arguments, occupant=actor):
            return None
        self.rows[row_id] = (seat, end or state)
        return row_id

    @rule(seat=SEATS)
    def grow(self, seat):
        if self.attempt(seat not in self.sessions, add_seat, seat, "worker"):
            self.sessions[seat], self.work[seat] = "", []

    @rule(seat=SEATS, session=st.just("") | SESSIONS)
    def occupy_or_release(self, seat, session):
        call = (team.occupy, seat, session) if session else (team.release, seat)
        if self.attempt(seat in self.sessions, *call):
            self.sessions[seat] = session

    @rule(seat=SEATS, text=st.sampled_from("abc"))
    def add_work(self, seat, text):
        if self.attempt(seat in self.sessions, add_work, seat, text):
            self.work[seat].append(text)

    @rule(seat=SEATS, fallback=st.none() | SEATS)
    def remove(self, seat, fallback):
        fits = fallback in self.sessions.keys() - {seat} if fallback else not self.work.get(seat)
        if self.attempt(seat in self.sessions and fits, remove_seat, seat, fallback):
            del self.sessions[seat]
            self.work.get(fallback, []).extend(self.work.pop(seat))

    @rule(source=SEATS, kind=st.sampled_from(EDGE_KINDS), end=SEATS)
    def edge(self, source, kind, end):
        edge = Edge(kind, source, end)
        pairs = precedences([*self.rig.edges, edge])
        for _ in self.sessions:
            pairs |= {(a, d) for a, b in pairs for c, d in pairs if b == c}
        new = len({source, end} & self.sessions.keys()) == 2 and edge not in self.rig.edges
        self.attempt(new and all(a != b for a, b in pairs), add_edge, source, kind, end)

    @rule(seat=SEATS)
    def open(self, seat):
        if self.attempt(seat in self.sessions, team.open_row, seat, "work"):
            self.opened(seat)

    @rule(seats=st.lists(SEATS, min_size=1, max_size=3))
    def workflow(self, seats):
        steps, name = [Step(seat, "step") for seat in seats], f"flow{len(self.rows)}"
        if self.attempt(set(seats) <= self.sessions.keys(), add_workflow, name, steps):
            self.steps_after[self.opened(seats[0])] = seats[1:]

    @with_rows
    @rule(pick=PICKS, actor=ACTORS)
    def claim(self, pick, actor):
        self.move(pick, actor, ["open"], "held", team.claim_row)

    @with_rows
    @rule(pick=PICKS, actor=ACTORS)
    def note(self, pick, actor):
        self.move(pick, actor, ["open", "held"], None, team.note_row, "claimed")

    @with_rows
    @rule(pick=PICKS, actor=ACTORS, ask=st.sampled_from(["", "look"]))
    def park(self, pick, actor, ask):
        self.move(pick, actor, ["held"], "parked", team.park_row, "ci", ask, ask)

    @with_rows
    @rule(pick=PICKS, actor=ACTORS)
    def resolve(self, pick, actor):
        self.move(pick, actor, ["parked"], "held", team.resolve_row, "yes")

    @with_rows
    @rule(pick=PICKS, actor=ACTORS, reason=st.sampled_from(REASONS))
    def close(self, pick, actor, reason):
        row_id = self.move(pick, actor, ["held"], "closed", team.close_row, reason)
        if later := self.steps_after.pop(row_id, None):
            self.steps_after[self.opened(later[0])] = later[1:]

    @with_rows
    @rule(pick=PICKS, actor=ACTORS, seat=SEATS)
    def hand(self, pick, actor, seat):
        def barred(row_id):
            others = self.sessions.keys() - {self.rows[row_id][0]}
            return seat not in others or row_id in self.steps_after

        if self.move(pick, actor, ["held"], "closed", team.hand_row, seat, unless=barred):
            self.opened(seat)

    @invariant()
    def agrees_with_the_model(self):
        rig = self.rig
        assert {seat.address: seat.session for seat in rig.seats} == self.sessions
        assert {seat.address: list(seat.work) for seat in rig.seats} == self.work
        assert {row.id: (row.seat, row.state) for row in rig.rows} == self.rows
        assert {flow.row for flow in rig.workflows if flow.row} == self.steps_after.keys()

    @invariant()
    def history_only_grows(self):
        for old, new in zip(self.before.rows, self.rig.rows, strict=False):
            assert (new.body, new.history[: len(old.history)]) == (old.body, old.history)
            assert old.state != "closed" or new == old

    @invariant()
    def every_seat_starts_once_and_after_those_it_must(self):
        order = team.launch_order(self.rig)
        assert sorted(order) == sorted(self.sessions)
        assert all(order.index(a) < order.index(b) for a, b in precedences(self.rig.edges))

    @invariant()
    def can_be_stored(self):
        check_rig(self.rig)
        assert all(pod.seats for pod in self.rig.pods)
        assert msgspec.json.decode(msgspec.json.encode(self.rig), type=team.Rig) == self.rig


def precedences(edges):
    forward = {(edge.source, edge.target) for edge in edges if edge.kind == "delegates_to"}
    return forward | {(edge.target, edge.source) for edge in edges if edge.kind == "spawned_by"}


TestVerbs = Verbs.TestCase
TestVerbs.settings = settings(
    max_examples=10 * int(os.environ.get("TEAM_STRESS_ROUNDS", "6")),
    stateful_step_count=50,
    derandomize=True,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
