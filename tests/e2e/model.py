"""The API's definitions, written as plainly as possible, to compare the server with."""
import copy
import math
import time
from collections import namedtuple
from datetime import datetime, timezone
from fractions import Fraction

# `degrees` are those of the mutuals, which come most telling first.
Candidate = namedtuple("Candidate", "node score followers mutuals degrees")


def timestamps(**seconds):
    """Those fields that have a time, as fields_of() gives them."""
    return {name: datetime.fromtimestamp(value, timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")
            for name, value in seconds.items() if value}


class Model:
    def __init__(self, follows):
        self.follows = follows
        self.edges, self.blocks, self.dismissals, self.pending = set(), set(), set(), set()
        self.snoozes = {}  # When each pair's ends, in seconds. None may end during a test.
        self.memberships = set()  # Of a node, then a group.
        self.links = {"RELATION_EDGE": self.edges, "RELATION_BLOCK": self.blocks,
                      "RELATION_DISMISSAL": self.dismissals, "RELATION_PENDING": self.pending,
                      "RELATION_SNOOZE": self.snoozes, "RELATION_MEMBERSHIP": self.memberships}
        self.switched_off = {"suggestible": set(), "usable_as_mutual": set()}
        self.withdrawn = set()
        self.labels = {}  # By node and key.
        self.policy = {}
        self.last_active, self.first_edge_time = {}, {}  # By node, in seconds.
        self.latest_edge_time = 0

    def apply(self, change):
        """Applies one Change, given as a dict, and says whether it had an effect."""
        everything = [*self.links.values(), *self.switched_off.values(), self.withdrawn,
                      self.labels, self.last_active]
        before = [items.copy() for items in everything]
        (kind, value), = change.items()
        if kind == "delete_node":
            self._delete(value)
        elif kind == "set_visibility":
            for setting, nodes in self.switched_off.items():
                if setting in value:
                    (nodes.discard if value[setting] else nodes.add)(value["node"])
            if "withdrawn" in value:
                nodes = self.withdrawn
                (nodes.add if value["withdrawn"] else nodes.discard)(value["node"])
        elif kind == "set_labels":
            for key, label in value["labels"].items():
                self.labels.pop((value["node"], key), None)
                if label:
                    self.labels[value["node"], key] = label
        elif kind == "snooze":
            pair = value["source"], value["target"]
            self.snoozes.pop(pair, None)
            if "until" in value and value["until"]["seconds"] > time.time():
                self.snoozes[pair] = value["until"]["seconds"]
        elif kind == "touch":
            self._touch(value["node"], value["time"]["seconds"])
        elif kind in ("join", "leave"):
            change_set = self.memberships.add if kind == "join" else self.memberships.discard
            change_set((value["node"], value["group"]))
        elif kind == "delete_group":
            self.memberships -= {(node, value) for node in self.members(value)}
        else:
            if kind == "add_edge" and "time" in value:
                self._date_edge(value["source"], value["target"], value["time"]["seconds"])
            self._change_pair(kind, value["source"], value["target"])
        return everything != before

    def _touch(self, node, when):
        if when > self.last_active.get(node, 0):
            self.last_active[node] = when

    def _date_edge(self, source, target, when):
        if when <= 0 or (source, target) in self.edges:
            return
        self.latest_edge_time = max(self.latest_edge_time, when)
        for node in source, target:
            self.first_edge_time[node] = min(when, self.first_edge_time.get(node, when))
            if node == source or not self.follows:
                self._touch(node, when)

    def _delete(self, node):
        self.memberships -= {(node, group) for group in self.groups(node)}
        self.last_active.pop(node, None)
        self.first_edge_time.pop(node, None)
        for pairs in (self.edges, self.blocks, self.dismissals, self.pending):
            pairs -= {pair for pair in pairs if node in pair}
        for pair in [pair for pair in self.snoozes if node in pair]:
            del self.snoozes[pair]
        for key in self.labels_of(node):
            del self.labels[node, key]
        for nodes in self.withdrawn, *self.switched_off.values():
            nodes.discard(node)

    def _change_pair(self, kind, source, target):
        pairs = {(source, target)}
        if kind.endswith("_edge") and not self.follows:
            pairs.add((target, source))
        if kind == "remove_edge" and "removal_cooldown" in self.policy:
            until = time.time() + self.policy["removal_cooldown"]["seconds"]
            for pair in pairs & self.edges:
                self.snoozes[pair] = max(until, self.snoozes.get(pair, 0))
        {"add_edge": self.edges.update, "remove_edge": self.edges.difference_update,
         "retract_edge": self.edges.difference_update,
         "block": self.blocks.update, "unblock": self.blocks.difference_update,
         "dismiss": self.dismissals.update, "undismiss": self.dismissals.difference_update,
         "add_pending": self.pending.update, "remove_pending": self.pending.difference_update,
         }[kind](pairs)

    def set_policy(self, policy):
        before, self.policy = self.policy, policy
        return policy != before

    def linked(self, node, relation="RELATION_EDGE", incoming=False):
        return {pair[not incoming] for pair in self.links[relation] if pair[incoming] == node}

    def following(self, node):
        return self.linked(node)

    def followers(self, node):
        return self.linked(node, incoming=True)

    def groups(self, node):
        return self.linked(node, "RELATION_MEMBERSHIP")

    def members(self, group):
        return self.linked(group, "RELATION_MEMBERSHIP", incoming=True)

    def shared_groups(self, x, y):
        return sorted(self.groups(x) & self.groups(y), key=lambda g: (len(self.members(g)), g))

    def degree(self, node):
        return len(self.following(node) | self.followers(node))

    def nodes(self):
        return {node for pair in self.edges for node in pair}

    def exported(self, relation):
        once = relation == "RELATION_EDGE" and not self.follows
        return sorted((a, b) for a, b in self.links[relation] if a < b or not once)

    def blocked(self, node):
        return self.linked(node, "RELATION_BLOCK") | self.linked(node, "RELATION_BLOCK", True)

    def lacking(self, setting):
        """The nodes for which a visibility setting is false in effect."""
        return self.switched_off[setting] | self.withdrawn

    def labels_of(self, node):
        return {key: label for (owner, key), label in self.labels.items() if owner == node}

    def share_label(self, x, y, key):
        return (x, key) in self.labels and self.labels[x, key] == self.labels.get((y, key))

    def policy_allows(self, x, y):
        return all(self.share_label(x, y, key) for key in self.policy.get("must_match", []))

    def passes(self, x, y, condition):
        label = self.labels.get((y, condition["key"]))
        if "any_of" in condition:
            return label in condition["any_of"]
        if "none_of" in condition:
            return label not in condition["none_of"]
        return self.share_label(x, y, condition["key"])

    def starting_points(self, x, similar_to):
        return self.followers(similar_to) if similar_to else self.following(x)

    def mutuals(self, x, y, similar_to=None):
        if y in self.blocked(x):
            return []
        shared = self.starting_points(x, similar_to) & self.followers(y)
        usable = shared - self.lacking("usable_as_mutual") - self.blocked(x)
        return sorted(usable, key=lambda z: (self.degree(z), z))

    def scores(self, x, y, similar_to=None):
        degrees = [self.degree(z) for z in self.mutuals(x, y, similar_to)]
        following, followers = len(self.starting_points(x, similar_to)), len(self.followers(y))
        total = following + followers - len(degrees)
        return {
            "common_neighbors": len(degrees),
            "jaccard": len(degrees) / total if degrees else 0,
            "resource_allocation": sum(1 / degree for degree in degrees),
            "adamic_adar": sum(1 / math.log(degree) for degree in degrees),
            "preferential_attachment": following * followers,
            "total_neighbors": total,
            "connected": (x, y) in self.edges,
        }

    def state(self, node):
        """A NodeState."""
        return ({"node": node, "node_known": node in self.nodes(), "labels": self.labels_of(node)}
                | {setting: node not in self.lacking(setting) for setting in self.switched_off}
                | {"withdrawn": node in self.withdrawn}
                | timestamps(last_active=self.last_active.get(node)))

    def states(self):
        named = {node for pairs in self.links.values() if pairs is not self.memberships
                 for pair in pairs for node in pair}
        named = named.union({node for node, _ in [*self.labels, *self.memberships]},
                            self.last_active, self.first_edge_time, self.withdrawn,
                            *self.switched_off.values())
        return [self.state(node) for node in sorted(named)]

    def describe(self, node):
        """A GetNodeResponse, less its revision."""
        fields = self.state(node) | {"degree": self.degree(node),
                                     "group_count": len(self.groups(node))}
        fields |= timestamps(first_edge_time=self.first_edge_time.get(node))
        del fields["node"]
        names = [("following", "follower"), ("block", "blocked_by"), ("dismissal", "dismissed_by"),
                 ("pending", "pending_by"), ("snooze", "snoozed_by")]
        for relation, (outgoing, incoming) in zip(self.links, names):
            fields[f"{outgoing}_count"] = len(self.linked(node, relation))
            fields[f"{incoming}_count"] = len(self.linked(node, relation, True))
        return fields


class Question:
    """A SuggestFriendsRequest, given as a dict, and what the model says of it."""

    def __init__(self, model, request):
        self.request, self.viewer = request, request["node"]
        self.similar_to = request.get("similar_to")
        self.given = request["candidates"]["nodes"] if "candidates" in request else None
        self.nameable = set() if self.similar_to else model.following(self.viewer)
        seeds = set(request.get("seeds", [])) - {self.viewer}
        self.min_mutuals = request.get("min_mutuals") or (2 if seeds else 0)
        self.model = copy.deepcopy(model)
        for seed in seeds:
            self.model.apply({"add_edge": {"source": self.viewer, "target": seed}})

    def _similar_to_rules_out(self, y):
        model, p = self.model, self.similar_to
        return bool(p) and (
            y == p or y in model.blocked(p) or p in model.blocked(self.viewer)
            or not model.policy_allows(self.viewer, p)
            or p in model.lacking("usable_as_mutual"))

    def _mutuals(self, y):
        return self.model.mutuals(self.viewer, y, self.similar_to)

    def shared_groups(self, y):
        return [] if self.similar_to else self.model.shared_groups(self.viewer, y)

    def _group_sum(self, y):
        """Zero unless groups may offer y."""
        groups = [] if self.min_mutuals else self.shared_groups(y)
        return sum(Fraction(1, len(self.model.members(group))) for group in groups)

    def _is_inactive(self, y):
        """No activity may cross the edge of the window during a test."""
        if "active_within" not in self.request:
            return False
        since = time.time() - self.request["active_within"]["seconds"]
        return self.model.last_active.get(y, -math.inf) < since

    def reasons(self, y):
        """Why y is not suggested, in the order of the enum."""
        model, x = self.model, self.viewer
        count = len(self._mutuals(y))
        is_filler = self.request.get("fill_with_popular") and model.followers(y)
        needs_mutuals = y not in (x, self.similar_to) and not is_filler
        is_given = self.given is not None and y in self.given
        reasons = {
            "SELF": y == x,
            "CONNECTED": (x, y) in model.edges,
            "BLOCKED": y in model.blocked(x),
            "DISMISSED": (x, y) in model.dismissals,
            "SNOOZED": (x, y) in model.snoozes,
            "PENDING": (x, y) in model.pending or not model.follows and (y, x) in model.pending,
            "NOT_SUGGESTIBLE": y in model.lacking("suggestible"),
            "EXCLUDED": y in self.request.get("exclude", []),
            "POLICY": not model.policy_allows(x, y),
            "FILTER": not all(model.passes(x, y, each) for each in self.request.get("filters", [])),
            "INACTIVE": self._is_inactive(y),
            "TOO_FEW_MUTUALS": needs_mutuals and count < self.min_mutuals,
            "NOT_A_CANDIDATE": (
                needs_mutuals and count == 0 and not (is_given and self.min_mutuals == 0)
                and not self._group_sum(y)
                or self.given is not None and not is_given or self._similar_to_rules_out(y)),
        }
        return [f"REASON_{name}" for name, applies in reasons.items() if applies]

    def answer(self, formula):
        """Every two-hop Candidate by id, and in order the id and origin of each of the rest."""
        model, two_hop, rest = self.model, {}, []
        for y in model.nodes().union(self.given or [], (node for node, _ in model.memberships)):
            if self.reasons(y):
                continue
            if len(mutuals := self._mutuals(y)) >= max(self.min_mutuals, 1):
                two_hop[y] = Candidate(y, model.scores(self.viewer, y, self.similar_to)[formula],
                                       len(model.followers(y)), mutuals,
                                       [model.degree(z) for z in mutuals])
            else:
                rest.append(y)
        rest.sort(key=lambda y: (-self._group_sum(y), -len(model.followers(y)), y))
        last_origin = "ORIGIN_POPULAR" if self.given is None else "ORIGIN_GIVEN"
        return two_hop, [(y, "ORIGIN_GROUP" if self._group_sum(y) else last_origin) for y in rest]
