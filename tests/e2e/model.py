"""The API's definitions, written as plainly as possible, to compare the server with."""
import copy
import math
import time
from collections import namedtuple

# `degrees` are those of the mutuals, which come most telling first.
Candidate = namedtuple("Candidate", "node score followers mutuals degrees")


class Model:
    def __init__(self, follows):
        self.follows = follows
        self.edges, self.blocks, self.dismissals, self.pending = set(), set(), set(), set()
        self.snoozes = {}  # When each pair's ends, in seconds. None may end during a test.
        self.links = {"RELATION_EDGE": self.edges, "RELATION_BLOCK": self.blocks,
                      "RELATION_DISMISSAL": self.dismissals, "RELATION_PENDING": self.pending,
                      "RELATION_SNOOZE": self.snoozes}
        self.switched_off = {"suggestible": set(), "usable_as_mutual": set()}
        self.labels = {}  # By node and key.
        self.policy = {}

    def apply(self, change):
        """Applies one Change, given as a dict, and says whether it had an effect."""
        everything = [*self.links.values(), *self.switched_off.values(), self.labels]
        before = [items.copy() for items in everything]
        (kind, value), = change.items()
        if kind == "delete_node":
            self._delete(value)
        elif kind == "set_visibility":
            for setting, nodes in self.switched_off.items():
                if setting in value:
                    (nodes.discard if value[setting] else nodes.add)(value["node"])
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
        else:
            self._change_pair(kind, value["source"], value["target"])
        return everything != before

    def _delete(self, node):
        for pairs in (self.edges, self.blocks, self.dismissals, self.pending):
            pairs -= {pair for pair in pairs if node in pair}
        for pair in [pair for pair in self.snoozes if node in pair]:
            del self.snoozes[pair]
        for key in self.labels_of(node):
            del self.labels[node, key]
        for nodes in self.switched_off.values():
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

    def degree(self, node):
        return len(self.following(node) | self.followers(node))

    def nodes(self):
        return {node for pair in self.edges for node in pair}

    def exported(self, relation):
        once = relation == "RELATION_EDGE" and not self.follows
        return sorted((a, b) for a, b in self.links[relation] if a < b or not once)

    def blocked(self, node):
        return self.linked(node, "RELATION_BLOCK") | self.linked(node, "RELATION_BLOCK", True)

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
        usable = shared - self.switched_off["usable_as_mutual"] - self.blocked(x)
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
        return {"node": node, "node_known": node in self.nodes(), "labels": self.labels_of(node)
                } | {setting: node not in nodes for setting, nodes in self.switched_off.items()}

    def states(self):
        named = {node for pairs in self.links.values() for pair in pairs for node in pair}
        named = named.union({node for node, _ in self.labels}, *self.switched_off.values())
        return [self.state(node) for node in sorted(named)]

    def describe(self, node):
        """A GetNodeResponse, less its revision."""
        fields = self.state(node) | {"degree": self.degree(node)}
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
            or p in model.switched_off["usable_as_mutual"])

    def _mutuals(self, y):
        return self.model.mutuals(self.viewer, y, self.similar_to)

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
            "NOT_SUGGESTIBLE": y in model.switched_off["suggestible"],
            "EXCLUDED": y in self.request.get("exclude", []),
            "POLICY": not model.policy_allows(x, y),
            "FILTER": not all(model.passes(x, y, each) for each in self.request.get("filters", [])),
            "TOO_FEW_MUTUALS": needs_mutuals and count < self.min_mutuals,
            "NOT_A_CANDIDATE": (
                needs_mutuals and count == 0 and not (is_given and self.min_mutuals == 0)
                or self.given is not None and not is_given or self._similar_to_rules_out(y)),
        }
        return [f"REASON_{name}" for name, applies in reasons.items() if applies]

    def answer(self, formula):
        """Every two-hop Candidate by id, and in order the ids of the given or popular nodes."""
        model, two_hop, rest = self.model, {}, []
        for y in model.nodes().union(self.given or []):
            if self.reasons(y):
                continue
            if len(mutuals := self._mutuals(y)) >= max(self.min_mutuals, 1):
                two_hop[y] = Candidate(y, model.scores(self.viewer, y, self.similar_to)[formula],
                                       len(model.followers(y)), mutuals,
                                       [model.degree(z) for z in mutuals])
            else:
                rest.append(y)
        return two_hop, sorted(rest, key=lambda y: (-len(model.followers(y)), y))
