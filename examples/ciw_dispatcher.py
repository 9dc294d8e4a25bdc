"""Advises a Ciw model that sends each customer to one fast server, or to one of two slow ones."""

from random import Random

import ciw

from mcts_server import Advisor, Turn

ARRIVALS, SERVERS, HOURS = 4.0, {2: 5.0, 3: 1.0, 4: 1.0}, 6.0  # rates, and each server's node


def network(dispatcher):
    """Node 1 takes no time, and leaves the choice of a server to the dispatcher."""
    return ciw.create_network(
        arrival_distributions=[ciw.dists.Exponential(ARRIVALS), None, None, None],
        service_distributions=[
            ciw.dists.Deterministic(0.0),
            *(ciw.dists.Exponential(rate) for rate in SERVERS.values()),
        ],
        number_of_servers=[1, 1, 1, 1],
        routing=ciw.routing.NetworkRouting([dispatcher, *(ciw.routing.Leave() for _ in SERVERS)]),
    )


class Dispatcher(ciw.routing.NodeRouting):
    """The script joins the shortest queue. The cost is the hours that customers spend here, as
    sampled by those who arrive."""

    def run(self, seed, decider):
        self.decider = decider
        ciw.seed(seed)
        sim = ciw.Simulation(network(self))
        self.reseed(seed)
        sim.simulate_until_max_time(HOURS)

    def next_node(self, customer):
        nodes, now = self.simulation.nodes, self.simulation.current_time
        queues = {node: nodes[node].number_of_individuals for node in SERVERS}
        cost, shortest = sum(queues.values()) / ARRIVALS, min(queues, key=queues.get)
        return nodes[self.decider.choose(Turn(list(queues), -cost, queues, shortest, time=now))]

    def stop(self):
        self.simulation.nodes[0].next_event_date = float("inf")  # nobody else arrives

    def reseed(self, seed):
        sim, now = self.simulation, self.simulation.current_time
        arrivals = own_stream(sim.inter_arrival_times[1]["Customer"], f"{seed} arrivals")
        sim.nodes[0].event_dates_dict[1]["Customer"] = now + arrivals.sample()
        sim.nodes[0].find_next_event_date()
        for node in SERVERS:
            service = own_stream(sim.service_times[node]["Customer"], f"{seed} server {node}")
            for busy in (server for server in sim.nodes[node].servers if server.busy):
                busy.next_end_service_date = busy.cust.service_end_date = now + service.sample()


def own_stream(exponential, seed):
    """With Ciw's one generator, a different choice would shift every later draw."""
    rng = Random(seed)
    exponential.sample = lambda t=None, ind=None: rng.expovariate(exponential.rate)
    return exponential


def main(seed=1):
    with Advisor(Dispatcher, seed=seed) as advisor:
        Dispatcher().run(seed, advisor)
    print("Customers went to servers", *advisor.history)


if __name__ == "__main__":
    main()
