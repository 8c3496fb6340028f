"""Small programs that misuse a store, and a way to turn each into a sound one.

Every program follows `PREAMBLE`. `<wrong|right>` is what the faulty and the sound program have at
that point, and `# ->` marks the line that is reported. A program that goes wrong silently asserts
what its author expects, so that running it tells the two apart.
"""

import re
import textwrap

PREAMBLE = """\
import os
import mxnet as mx
from mxnet import autograd, gluon
ONE, TWO = [mx.cpu(0)], [mx.cpu(0), mx.cpu(1)]
def network(devices):
    net = gluon.nn.Dense(1, in_units=1, use_bias=False)
    net.initialize(mx.init.Zero(), ctx=devices)
    return net
def learn(net, devices):
    with autograd.record():
        losses = [net(mx.nd.ones((1, 1), device)) for device in devices]
    autograd.backward(losses)
def weight(net):
    return net.weight.list_data()[0].asscalar()
def linear(devices):
    score = mx.sym.FullyConnected(mx.sym.var("data"), num_hidden=1, no_bias=True, name="fc")
    module = mx.mod.Module(mx.sym.MakeLoss(score), label_names=None, context=devices)
    module.bind([("data", (2, 1))])
    module.init_params(mx.init.Zero())
    return module
def advance(module):
    module.forward_backward(mx.io.DataBatch([mx.nd.ones((2, 1))]))
    module.update()
def rows(*shape):
    return mx.nd.ones(shape).tostype("row_sparse")
"""

_FAULTS = """
== before init
kv = mx.kv.create("local")
kv.init("a", mx.nd.ones(2))
kv.pull(<"b"|"a">, out=mx.nd.ones(2))  # -> key-misuse
== name in place of a store
kv = <"local"|mx.kv.create("local")>
print(kv.rank)  # -> store-type
== init in a loop
kv = mx.kv.create("device")
for index in range(100):
    kv.init(<7|index>, mx.nd.ones(2))  # -> key-misuse
== other shape
kv = mx.kv.create("local")
kv.init(0, mx.nd.ones((2, 3)))
kv.pull(0, out=mx.nd.ones(<(3, 3)|(2, 3)>))  # -> key-misuse
== other dtype
kv = mx.kv.create("local")
kv.set_optimizer(mx.optimizer.SGD(learning_rate=1))
kv.init(0, mx.nd.ones(2))
kv.push(0, mx.nd.ones(2, dtype=<"float16"|"float32">))  # -> key-misuse
out = mx.nd.ones(2)
kv.pull(0, out=out)
assert out.sum().asscalar() == 0
== other dtype on servers
kv = mx.kv.create("dist_sync")
kv.init(0, mx.nd.ones(2))
out = mx.nd.zeros(2, dtype=<"float16"|"float32">)
kv.pull(0, out=out)  # -> key-misuse
assert out.sum().asscalar() == 2
== unlike arrays
kv = mx.kv.create("local")
kv.init(0, mx.nd.ones((2, 2)))
half = mx.nd.ones((2, 2), dtype="float16")
kv.push(0, [mx.nd.ones((2, 2)), half, rows(<3|2>, 2)])  # -> key-misuse
== edited after push
kv = mx.kv.create("local")
value, out = mx.nd.ones(1), mx.nd.zeros(1)
kv.init(0, out)
kv.push(0, <value|value.copy()>)
value[:] = 5
kv.pull(0, out=out)  # -> key-misuse
assert out.asscalar() == 1
== two stores
first = mx.kv.create("dist_sync")
second = <mx.kv.create("dist_sync")|first>  # -> key-misuse
first.init("a", mx.nd.ones(1))
second.init("b", mx.nd.zeros(1))
== two trainers
kv = mx.kv.create("device")
left, right = network(ONE), network(ONE)
first = gluon.Trainer(left.collect_params(), "sgd", None, kv)
second = gluon.Trainer(right.collect_params(), "sgd", None, <kv|"device">)  # -> key-misuse
learn(left, ONE)
first.step(1)
learn(right, ONE)
second.step(1)
== string key beside a trainer
kv = mx.kv.create("device")
net = network(ONE)
trainer = gluon.Trainer(net.collect_params(), "sgd", kvstore=kv, update_on_kvstore=False)
learn(net, ONE)
trainer.step(1)
kv.init(<"loss"|1000>, mx.nd.zeros(1))  # -> key-misuse
== parameters set on a kept store
net = network(TWO)
trainer = gluon.Trainer(net.collect_params(), "sgd", kvstore=<mx.kv.create("device")|"device">)
learn(net, TWO)
trainer.step(1)
net.weight.set_data(mx.nd.ones((1, 1)))
learn(net, TWO)
trainer.step(1)  # -> key-misuse
== optimizer forced on a kept store
kv = mx.kv.create("local")
module = linear(TWO)
module.init_optimizer(kv)
module.init_optimizer(<kv|"device">, force_init=True)  # -> key-misuse
== rows of a dense key
kv = mx.kv.create("local")
kv.init(0, <mx.nd.ones((3, 2))|rows(3, 2)>)
kv.row_sparse_pull(0, out=rows(3, 2), row_ids=mx.nd.array([1]))  # -> sparse-misuse
== rows into the pushed array
kv = mx.kv.create("device")
table = rows(3, 2)
kv.init(0, table)
kv.push(0, table)
kv.row_sparse_pull(0, out=<table|rows(3, 2)>, row_ids=mx.nd.array([1]))  # -> sparse-misuse
out = rows(3, 2)
kv.row_sparse_pull(0, out=out, row_ids=mx.nd.array([2]))
assert out.asnumpy().sum() == 2
== sparse pull from servers
kv = mx.kv.create("dist_sync")
kv.init(0, mx.nd.ones(2))
kv.pull(0, out=mx.nd.ones(2), ignore_sparse=<False|True>)  # -> sparse-misuse
== dense push to sparse servers
kv = mx.kv.create("dist_sync")
kv.init(0, rows(3, 2))
kv.push(0, <mx.nd.ones((3, 2))|rows(3, 2)>)  # -> sparse-misuse
out = rows(3, 2)
kv.row_sparse_pull(0, out=out, row_ids=mx.nd.array([2]))
assert out.asnumpy().sum() == 4
== compression of a local trainer
net = network(TWO)
p = net.collect_params()
trainer = gluon.Trainer(p, "sgd", {}, <"local"|"device">, {"type": "2bit"})  # -> compression-misuse
learn(net, TWO)
trainer.step(1)
== compression of a distributed trainer
net = network(ONE)
p = net.collect_params()
trainer = gluon.Trainer(p, "sgd", {}, "dist_sync", <{"type": "2bit"}|None>)  # -> compression-misuse
learn(net, ONE)
trainer.step(1)
== half precision compressed
kv = mx.kv.create("device")
kv.set_gradient_compression({"type": "2bit", "threshold": 0.5})
values = [mx.nd.ones(32, device, <"float16"|"float32">) for device in TWO]
kv.init(0, values[0])
kv.push(0, values)  # -> compression-misuse
== init on one rank
kv = mx.kv.create("dist_sync")
if kv.rank <== 0|!= -1>:
    kv.init(0, mx.nd.ones(1))  # -> rank-mismatch
else:
    mx.nd.ones(1)
== uneven rounds
kv = mx.kv.create("dist_sync")
out = mx.nd.ones(1)
kv.init(0, out)
for _ in range(<20 + kv.rank|20>):
    kv.push(0, mx.nd.ones(1))  # -> rank-mismatch
    kv.pull(0, out=out)
== keys in a set
kv = mx.kv.create("dist_sync")
sizes = {"a": 1, "b": 2, "c": 3, "d": 4, "e": 5, "f": 6}
for name in <set|sorted>(sizes):
    kv.init(name, mx.nd.full(1, sizes[name]))  # -> rank-mismatch
out = mx.nd.ones(1)
for name in sizes:
    kv.pull(name, out=out)
    assert out.asscalar() == sizes[name]
== async without an optimizer
kv = mx.kv.create("dist_async")
<pass|kv.set_optimizer(mx.optimizer.SGD())>
kv.init(0, mx.nd.ones(1))
kv.push(0, mx.nd.ones(1))  # -> optimizer-misuse
== updater on a worker
kv = mx.kv.create(<"dist_sync"|"local">)
kv._set_updater(lambda key, pushed, held: (held * 0 + 9).copyto(held))  # -> optimizer-misuse
out = mx.nd.ones(1)
kv.init(0, out)
kv.push(0, mx.nd.ones(1))
kv.pull(0, out=out)
assert out.asscalar() == 9
== scheduler that cannot be pickled
kv = mx.kv.create(<"dist_sync"|"local">)
schedule = lambda updates: 0.1
kv.set_optimizer(mx.optimizer.SGD(learning_rate=None, lr_scheduler=schedule))  # -> optimizer-misuse
== trainer states on servers
net = network(ONE)
trainer = gluon.Trainer(net.collect_params(), "sgd", {}, "dist_sync", None, <None|False>)
trainer.save_states("states")  # -> optimizer-misuse
== module states on servers
module = linear(ONE)
module.init_optimizer("dist_sync")
module.save_checkpoint("model", 1, <True|False>)  # -> optimizer-misuse
== metric through a trainer's store
kv = mx.kv.create("device")
net = network(ONE)
trainer = gluon.Trainer(net.collect_params(), "sgd", kvstore=kv, update_on_kvstore=<True|False>)
learn(net, ONE)
trainer.step(1)
total = mx.nd.zeros(1)
kv.init(1000, total)
kv.push(1000, mx.nd.ones(1))  # -> optimizer-misuse
kv.pull(1000, out=total)
assert total.asscalar() == 1
== async trainer updates locally
net = network(ONE)
p = net.collect_params()
trainer = gluon.Trainer(p, "sgd", {}, "dist_async", None, <False|True>)  # -> training-misuse
learn(net, ONE)
trainer.step(1)
== store to update on one device
net = network(<ONE|TWO>)
trainer = gluon.Trainer(net.collect_params(), "sgd", update_on_kvstore=True)  # -> training-misuse
trainer.step(1, ignore_stale_grad=True)
== sparse weights updated locally
table = gluon.Parameter("table", shape=(3, 2), stype="row_sparse", grad_stype="row_sparse")
table.initialize()
trainer = gluon.Trainer([table], "sgd", update_on_kvstore=<False|None>)  # -> training-misuse
table.row_sparse_data(mx.nd.array([1]))
== sparse gradients updated locally
net = gluon.nn.Sequential()
net.add(gluon.nn.Embedding(3, 2, sparse_grad=True))
net.initialize()
p = net.collect_params()
trainer = gluon.Trainer(p, "sgd", {}, <"dist_sync"|"local">, None, False)  # -> training-misuse
learn(net, ONE)
trainer.step(1)
== split step
net = network(TWO)
trainer = gluon.Trainer(net.collect_params(), "sgd", update_on_kvstore=<None|False>)
learn(net, TWO)
trainer.allreduce_grads()  # -> training-misuse
trainer.update(1)
== not reduced
net = network(TWO)
trainer = gluon.Trainer(net.collect_params(), "sgd", {"learning_rate": 1}, update_on_kvstore=False)
learn(net, TWO)
<pass|trainer.allreduce_grads()>
trainer.update(1)  # -> training-misuse
assert weight(net) == -2
== reduced twice
net = network(TWO)
trainer = gluon.Trainer(net.collect_params(), "sgd", {"learning_rate": 1}, update_on_kvstore=False)
learn(net, TWO)
trainer.allreduce_grads()
trainer.<step|update>(1)  # -> training-misuse
assert weight(net) == -2
== stale gradients
net = network(TWO)
trainer = gluon.Trainer(net.collect_params(), "sgd", {"learning_rate": 1})
learn(net, TWO)
trainer.step(1)
<trainer.step(1)|pass>  # -> training-misuse
assert weight(net) == -2
== batch size on servers
net = network(ONE)
trainer = gluon.Trainer(net.collect_params(), "sgd", kvstore="dist_sync")
for size in (4, 4, <3|4>):
    learn(net, ONE)
    trainer.step(size)  # -> training-misuse
== parameters set on servers
net = network(ONE)
trainer = gluon.Trainer(net.collect_params(), "sgd", {}, "dist_sync", None, <None|False>)
learn(net, ONE)
trainer.step(1)
net.weight.set_data(mx.nd.ones((1, 1)))  # -> training-misuse
== store left out
kv = mx.kv.create("dist_sync")
net = network(ONE)
p = net.collect_params()
trainer = gluon.Trainer(p, "sgd", {"learning_rate": 1}<|, kv>)  # -> training-misuse
learn(net, ONE)
trainer.step(1)
assert weight(net) == -kv.num_workers
== module without an optimizer
module = linear(ONE)
<pass|module.init_optimizer()>
module.forward_backward(mx.io.DataBatch([mx.nd.ones((2, 1))]))
module.update()  # -> training-misuse
== second optimizer ignored
module = linear(ONE)
<module.init_optimizer()|pass>
module.init_optimizer(kvstore="dist_sync")  # -> training-misuse
assert module._kvstore
== rate after servers
net = network(ONE)
trainer = gluon.Trainer(net.collect_params(), "sgd", {"learning_rate": 1}, <"dist_sync"|"local">)
for epoch in range(40):
    if epoch == 30:
        before = weight(net)
        trainer.set_learning_rate(0)  # -> lost-change
    learn(net, ONE)
    trainer.step(1)
assert weight(net) == before
== optimizer changed after it is sent
kv = mx.kv.create("dist_sync")
optimizer = mx.optimizer.create("sgd", learning_rate=1)
kv.set_optimizer(optimizer)
out = mx.nd.zeros(1)
kv.init(0, out)
optimizer.lr = 0  # -> lost-change
<pass|kv.set_optimizer(optimizer)>
kv.push(0, mx.nd.ones(1))
kv.pull(0, out=out)
assert out.asscalar() == 0
== multiplier on servers
net = network(ONE)
net.collect_params().setattr("lr_mult", 0)  # -> lost-change
trainer = gluon.Trainer(net.collect_params(), "sgd", kvstore=<"dist_sync"|"local">)
learn(net, ONE)
trainer.step(1)
assert weight(net) == 0
== weights written in place
net = network(TWO)
p = net.collect_params()
trainer = gluon.Trainer(p, "sgd", {"learning_rate": 1}, update_on_kvstore=<None|False>)
for _ in range(2):
    learn(net, TWO)
    trainer.step(1)
    last = weight(net)
    for copy in net.weight.list_data():
        copy[:] = 0  # -> lost-change
assert last == -2
== weights set between steps
net = network(TWO)
p, settings = net.collect_params(), {"learning_rate": 1, "momentum": 0.5}
trainer = gluon.Trainer(p, "sgd", settings, update_on_kvstore=<None|False>)
for _ in range(2):
    net.weight.set_data(mx.nd.zeros((1, 1)))  # -> lost-change
    learn(net, TWO)
    trainer.step(1)
assert weight(net) == -3
== weights loaded after the states
net = network(TWO)
trainer = gluon.Trainer(net.collect_params(), "sgd", {"learning_rate": 1, "momentum": 0.5})
learn(net, TWO)
trainer.step(1)
net.save_parameters("weights")
trainer.save_states("history")
net.load_parameters("weights", ctx=TWO)  # -> lost-change
<pass|trainer.load_states("history")>
learn(net, TWO)
trainer.step(1)
assert weight(net) == -5
== clipped before the sum
net = network(TWO)
trainer = gluon.Trainer(net.collect_params(), "sgd", {"learning_rate": 1}, update_on_kvstore=False)
learn(net, TWO)
<pass|trainer.allreduce_grads()>
for device in TWO:
    gluon.utils.clip_global_norm([net.weight.grad(device)], 0.5)  # -> training-misuse
trainer.<step|update>(1)
assert weight(net) > -0.51
== elements clipped before the sum
net = network(TWO)
trainer = gluon.Trainer(net.collect_params(), "sgd", {"learning_rate": 1})
learn(net, TWO)
limit = <0.5|0.5 / len(TWO)>
for gradient in net.weight.list_grad():
    gradient[:] = mx.nd.clip(gradient, -limit, limit)  # -> training-misuse
trainer.step(1)
assert weight(net) == -0.5
== multipliers of another trainer
left = network(ONE)
right = network(ONE)
right.weight.lr_mult = 10
rule, spare = mx.optimizer.SGD(learning_rate=1), mx.optimizer.SGD(learning_rate=1)
first = gluon.Trainer(left.collect_params(), rule)
second = gluon.Trainer(right.collect_params(), <rule|spare>)  # -> training-misuse
learn(left, ONE)
first.step(1)
assert weight(left) == -1
== steps of another trainer
left = network(TWO)
right = network(TWO)
rule, spare = mx.optimizer.Adam(), mx.optimizer.Adam()
first = gluon.Trainer(left.collect_params(), rule)
second = gluon.Trainer(right.collect_params(), <rule|spare>)  # -> training-misuse
for net, trainer in ((left, first), (right, second)):
    learn(net, TWO)
    trainer.step(1)
assert weight(left) == weight(right)
== weights set after the optimizer
module = linear(<TWO|ONE>)
module.init_optimizer(kvstore="device")
module.set_params({"fc_weight": mx.nd.full((1, 1), 9)}, {})  # -> lost-change
advance(module)
assert module.get_params()[0]["fc_weight"].asscalar() > 8
"""
_CHOICE = re.compile(r"<([^<>|\n]*)\|([^<>|\n]*)>")
_MARK = re.compile(r"  # -> [\w-]+")
_PROGRAMS = dict(part.split("\n", 1) for part in _FAULTS.split("\n== ")[1:])

FAULTY = {name: _CHOICE.sub(r"\1", f"{text}\n") for name, text in _PROGRAMS.items()}
SOUND = {name: _MARK.sub("", _CHOICE.sub(r"\2", f"{text}\n")) for name, text in _PROGRAMS.items()}


def indented(text, levels=1):
    return textwrap.indent(text, "    " * levels)
