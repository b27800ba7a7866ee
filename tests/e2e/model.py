"""The API's definitions, written as plainly as possible, to compare the server with."""
import math
from collections import namedtuple

# `degrees` are those of the mutuals, which come most telling first.
Candidate = namedtuple("Candidate", "node score followers mutuals degrees")


class Model:
    def __init__(self, follows):
        self.follows = follows
        self.links = {"RELATION_EDGE": set(), "RELATION_BLOCK": set(), "RELATION_DISMISSAL": set()}
        self.edges, self.blocks, self.dismissals = self.links.values()
        self.switched_off = {"suggestible": set(), "usable_as_mutual": set()}

    def apply(self, change):
        """Applies one Change, given as a dict, and says whether it had an effect."""
        everything = [*self.links.values(), *self.switched_off.values()]
        before = [set(items) for items in everything]
        (kind, value), = change.items()
        if kind == "delete_node":
            for pairs in self.links.values():
                pairs -= {pair for pair in pairs if value in pair}
            for nodes in self.switched_off.values():
                nodes.discard(value)
        elif kind == "set_visibility":
            for setting, nodes in self.switched_off.items():
                if setting in value:
                    (nodes.discard if value[setting] else nodes.add)(value["node"])
        else:
            pairs = {(value["source"], value["target"])}
            if kind.endswith("_edge") and not self.follows:
                pairs.add((value["target"], value["source"]))
            {"add_edge": self.edges.update, "remove_edge": self.edges.difference_update,
             "block": self.blocks.update, "unblock": self.blocks.difference_update,
             "dismiss": self.dismissals.update, "undismiss": self.dismissals.difference_update,
             }[kind](pairs)
        return everything != before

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

    def mutuals(self, x, y):
        if y in self.blocked(x):
            return []
        shared = self.following(x) & self.followers(y)
        usable = shared - self.switched_off["usable_as_mutual"] - self.blocked(x)
        return sorted(usable, key=lambda z: (self.degree(z), z))

    def scores(self, x, y):
        degrees = [self.degree(z) for z in self.mutuals(x, y)]
        following, followers = len(self.following(x)), len(self.followers(y))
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

    def eligible(self, x, exclude):
        return (self.nodes() - {x, *exclude} - self.following(x) - self.blocked(x)
                - self.linked(x, "RELATION_DISMISSAL") - self.switched_off["suggestible"])

    def candidates(self, x, formula, exclude, min_mutuals):
        """Every candidate, by id."""
        return {y: Candidate(y, self.scores(x, y)[formula], len(self.followers(y)), mutuals,
                             [self.degree(z) for z in mutuals])
                for y in self.eligible(x, exclude)
                if len(mutuals := self.mutuals(x, y)) >= max(min_mutuals, 1)}

    def popular(self, x, exclude):
        followed = filter(self.followers, self.eligible(x, exclude))
        return sorted(followed, key=lambda y: (-len(self.followers(y)), y))

    def describe(self, node):
        return {
            "node_known": node in self.nodes(),
            "degree": self.degree(node),
            "following_count": len(self.following(node)),
            "follower_count": len(self.followers(node)),
            "block_count": len(self.linked(node, "RELATION_BLOCK")),
            "blocked_by_count": len(self.linked(node, "RELATION_BLOCK", True)),
            "dismissal_count": len(self.linked(node, "RELATION_DISMISSAL")),
            "dismissed_by_count": len(self.linked(node, "RELATION_DISMISSAL", True)),
        } | {setting: node not in nodes for setting, nodes in self.switched_off.items()}
