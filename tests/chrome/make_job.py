"""Simulates a data-parallel PyTorch job on GPUs, and writes the profiler's file for each rank.

    make_job.py FOLDER [NAME=VALUE]...

The names are those of SETTINGS. Times are microseconds. Each step loads a batch, copies it, runs
`prepare` on the host, then forward and backward with an all-reduce for each half of the layers,
and ends by reading the loss. With pipeline=1 the ranks pass activations on instead. With gloo=1
there is no GPU, and each step ends with an all-reduce in pairs and a chain of messages.
"""
import json
import os
import random
import sys

SETTINGS = dict(
    ranks=4, steps=6, layers=8, seed=1,
    kernel=2000, operator=20, loader=200, prepare=300, transfer=300, copy=100,
    cause="none", culprit=1, extra=20000, every=1,  # see the calls of length()
    pageable=0, sync_each_layer=0, after_sync=0, pipeline=0, gloo=0,
    names=1, sequence=0, any_source=0, skew=0,  # skew: how far the culprit's clock is ahead
)
MAIN, AUTOGRAD, COMPUTE, NCCL = 100, 101, 7, 20
LAUNCH_LATENCY = 8


class Rank:
    def __init__(self, number, s):
        self.number, self.s = number, s
        self.random = random.Random(s["seed"] * 1000 + number)
        self.events, self.open = [], []
        self.now, self.thread = 1000.0, MAIN
        self.free = {COMPUTE: 0.0, NCCL: 0.0}
        self.correlation = self.collectives = self.step = 0

    def length(self, what, usual):
        s = self.s
        planted = (what, self.number, self.step % s["every"]) == (s["cause"], s["culprit"], 0)
        return usual * self.random.uniform(0.99, 1.01) + (s["extra"] if planted else 0)

    def span(self, cat, name, pid, tid, begin, end, args):
        skew = self.s["skew"] if self.number == self.s["culprit"] else 0
        self.events.append(dict(ph="X", cat=cat, name=name, pid=pid, tid=tid, args=args,
                                ts=round(begin + skew, 3),
                                dur=round(round(end, 3) - round(begin, 3), 3)))

    def enter(self, cat, name, **args):
        self.open.append((cat, name, self.now, args))
        self.now += 1

    def leave(self):
        cat, name, begin, args = self.open.pop()
        self.now += 1
        self.span(cat, name, 5000 + self.number, self.thread, begin, self.now, args)

    def work(self, cat, name, length):
        self.enter(cat, name)
        self.now += length
        self.leave()

    def launch(self, call, stream):
        """Enters the call, and returns when its work can start."""
        self.correlation += 1
        self.enter("cuda_runtime", call, correlation=self.correlation)
        return max(self.now + LAUNCH_LATENCY, self.free[stream] + 1, self.free[COMPUTE] + 1)

    def run(self, cat, name, stream, begin, end, **args):
        self.free[stream] = end
        self.span(cat, name, self.number % 8, stream, begin, end,
                  dict(args, correlation=self.correlation))

    def operator(self, name, kernel, length):
        self.enter("cpu_op", name, **{"Input Dims": [[32, 512], [512, 512]]})
        self.now += self.length("operator", self.s["operator"])
        begin = self.launch("cudaLaunchKernel", COMPUTE)
        self.run("kernel", kernel, COMPUTE, begin, begin + length, grid=[64, 1, 1])
        self.leave()
        self.leave()

    def synchronise(self):
        self.enter("cpu_op", "aten::item")
        self.work("cuda_runtime", "cudaStreamSynchronize", max(self.free[COMPUTE] - self.now, 0))
        self.leave()

    def communicate(self, name, partners, **args):
        """Yields its arrival, and is told when the last of the partners has arrived."""
        if self.s["names"]:
            args.update({"Process Group Name": "0", "In msg nelems": 1000, "dtype": "Float"})
        if self.s["sequence"]:
            args["Seq"] = self.collectives
        self.collectives += 1
        self.enter("cpu_op", "record_param_comms", **args)
        self.enter("user_annotation", "nccl:" + name)
        begin = self.launch("cudaLaunchKernel", NCCL)
        end = (yield partners, begin) + self.s["transfer"] + self.random.uniform(0, 3)
        self.run("kernel", "ncclDevKernel_SendRecv(ncclDevComm*)", NCCL, begin, end)
        for _ in range(3):
            self.leave()

    def pass_on(self, name, key, peer):
        if 0 <= peer < self.s["ranks"]:
            pair = tuple(sorted((self.number, peer)))
            yield from self.communicate(name, pair, **{"Collective name": name, key: peer})
            self.free[COMPUTE] = self.free[NCCL]

    def load(self):
        s = self.s
        self.work("user_annotation", "enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__",
                  self.length("loader", s["loader"]))
        self.enter("cpu_op", "aten::copy_")
        begin = self.launch("cudaMemcpyAsync", COMPUTE)
        name = "Memcpy HtoD (%s -> Device)" % ("Pageable" if s["pageable"] else "Pinned")
        self.run("gpu_memcpy", name, COMPUTE, begin, begin + s["copy"], bytes=1 << 20)
        if s["pageable"]:
            self.now = self.free[COMPUTE]
        self.leave()
        self.leave()

    def backward(self):
        s = self.s
        self.enter("user_annotation", "backward")
        self.thread = AUTOGRAD
        for layer in range(1, s["layers"] + 1):
            self.enter("cpu_op", "autograd::engine::evaluate_function: AddmmBackward0")
            if layer == s["layers"] - 1:
                self.work("user_annotation", "hook", self.length("hook", 10))
            self.operator("aten::mm", "gemm_backward", self.length("", s["kernel"]))
            if layer % (s["layers"] // 2) == 0 and not s["pipeline"]:
                yield from self.communicate("all_reduce", tuple(range(s["ranks"])))
            self.leave()
        self.thread = MAIN
        self.leave()
        self.free[COMPUTE] = max(self.free.values())

    def train(self):
        s = self.s
        for self.step in range(s["steps"]):
            self.enter("user_annotation", "ProfilerStep#%d" % (self.step + 10))
            self.load()
            self.work("user_annotation", "prepare", self.length("prepare", s["prepare"]))
            if s["pipeline"]:
                yield from self.pass_on("recv", "Src Rank", self.number - 1)
            self.enter("user_annotation", "forward")
            self.operator("aten::embedding", "lookup", self.length("kernel", s["kernel"]))
            for _ in range(s["layers"]):
                self.operator("aten::addmm", "gemm_forward", self.length("", s["kernel"]))
                if s["sync_each_layer"]:
                    self.synchronise()
                    self.now += s["after_sync"]
            self.leave()
            if s["pipeline"]:
                yield from self.pass_on("send", "Dst Rank", self.number + 1)
            self.free[COMPUTE] += self.length("held", 0)
            yield from self.backward()
            self.operator("aten::add_", "update", 50)
            self.synchronise()
            self.work("user_annotation", "save", self.length("save", 20))
            self.leave()

    def groups(self):
        return [tuple(range(self.s["ranks"]))]

    def write(self, folder):
        backend = "gloo" if self.s["gloo"] else "nccl"
        info = dict(backend=backend, rank=self.number, world_size=self.s["ranks"])
        if self.s["names"]:
            info["pg_config"] = [dict(pg_name=str(name), backend_config=backend, ranks=ranks)
                                 for name, ranks in enumerate(self.groups())]
        self.random.shuffle(self.events)
        with open(os.path.join(folder, "part-%d.json" % self.number), "w") as file:
            json.dump(dict(distributedInfo=info, traceEvents=self.events,
                           baseTimeNanoseconds=1790000000000000000), file)


class GlooRank(Rank):
    def issue(self, operator, elements, inputs=()):
        self.enter("cpu_op", "c10d::" + operator,
                   **{"Input Dims": [[[elements]], []], "Concrete Inputs": list(inputs)})
        self.leave()
        return self.now + 30

    def serve(self, name, thread, elements, begin, end):
        self.span("user_annotation", "gloo:" + name, 5000 + self.number, thread, begin, end,
                  {"Input Dims": [[elements]], "Input type": ["float"]})

    def all_reduce(self, partners, thread, elements):
        begin = self.issue("allreduce_", elements)
        end = (yield partners, begin) + self.s["transfer"]
        # A worker may record the end long after the main thread has gone on.
        self.serve("all_reduce", thread, elements, begin, end + self.random.choice((0, 0, 900)))
        self.span("cpu_op", "aten::copy_", 5000 + self.number, thread, end - 2, end - 1, {})
        return end + 20

    def message(self, operator, peer):
        if 0 <= peer < self.s["ranks"]:
            if operator == "recv_" and self.s["any_source"]:
                self.issue("recv_any_source_", 64, ("", "", "0"))
            else:
                self.issue(operator, 64, ("", "", str(peer), "0"))
            begin = self.now - 0.5
            self.now = (yield tuple(sorted((self.number, peer))), begin) + 40
            self.serve(operator.strip("_"), MAIN, 64, begin, self.now)

    def groups(self):
        pair = self.number // 2 * 2
        return [tuple(range(self.s["ranks"])), (pair, pair + 1)]

    def train(self):
        s = self.s
        for self.step in range(s["steps"]):
            self.enter("user_annotation", "ProfilerStep#%d" % self.step)
            self.work("user_annotation", "enumerate(DataLoader)#_Iter.__next__",
                      self.length("loader", s["loader"]))
            self.work("user_annotation", "prepare", self.length("prepare", s["prepare"]))
            self.now += self.length("step", 0)
            self.enter("user_annotation", "backward")
            ends = []
            for bucket in range(2):
                self.enter("cpu_op", "autograd::engine::evaluate_function: AddmmBackward0")
                if bucket:
                    self.work("user_annotation", "hook", self.length("hook", 10))
                self.work("cpu_op", "aten::mm", self.length("", s["kernel"] * s["layers"]))
                ends.append((yield from self.all_reduce(self.groups()[0], 110 + bucket,
                                                        1000 + bucket)))
                self.leave()
            self.now = max(ends)
            self.leave()
            self.now = yield from self.all_reduce(self.groups()[1], 120, 1)
            self.work("user_annotation", "save", self.length("save", 100))
            yield from self.message("recv_", self.number - 1)
            yield from self.message("send", self.number + 1)
            self.leave()


def simulate(ranks):
    """Runs each rank until it communicates, and lets those go on whose partners are all there."""
    programs = [rank.train() for rank in ranks]
    blocked = {number: next(program, None) for number, program in enumerate(programs)}
    while any(blocked.values()):
        partners = next(wanted for wanted, _ in filter(None, blocked.values())
                        if all(blocked[each] and blocked[each][0] == wanted for each in wanted))
        last = max(blocked[each][1] for each in partners)
        for each in partners:
            try:
                blocked[each] = programs[each].send(last)
            except StopIteration:
                blocked[each] = None


def main(folder, *arguments):
    settings = dict(SETTINGS)
    for name, value in (argument.split("=") for argument in arguments):
        settings[name] = type(SETTINGS[name])(value)
    ranks = [(GlooRank if settings["gloo"] else Rank)(number, settings)
             for number in range(settings["ranks"])]
    simulate(ranks)
    os.makedirs(folder, exist_ok=True)
    for rank in ranks:
        rank.write(folder)


main(*sys.argv[1:])
