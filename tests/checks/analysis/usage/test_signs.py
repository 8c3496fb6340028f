import ast

import pytest

from checks.analysis.usage.signs import Sign, signs_of


@pytest.mark.parametrize(
    ("name", "signs"),
    [
        ("mxnet.kv.create", Sign.STORE),
        ("mxnet.model._create_kvstore", Sign.STORE),
        ("mxnet.gluon.trainer.Trainer.step", Sign.TRAINER),
        ("mxnet.mod.BucketingModule", Sign.MODULE),
        ("mxnet.optimizer.SGD", Sign.OPTIMIZER),
        ("horovod.mxnet.size", Sign.BACKEND),
        ("byteps.mxnet.DistributedTrainer", Sign.BACKEND | Sign.BACKEND_TRAINER),
        ("mxnet.rtc.CudaModule", Sign.NONE),
        ("horovod.torch.DistributedOptimizer", Sign.NONE),
        ("dgl.kvstore.KVServer", Sign.NONE),
    ],
)
def test_names(name, signs):
    assert signs_of([name]) == signs


@pytest.mark.parametrize(
    ("code", "signs"),
    [
        ("a.pushpull(0)", Sign.OWN_CALL),
        ("a.step(1)", Sign.LIKELY_CALL),
        ("a.init_optimizer()", Sign.OWN_CALL | Sign.FITS),
        ("f(kvstore='dist_sync')", Sign.OWN_CALL | Sign.SPREAD | Sign.DISTRIBUTED),
        ("f(kvstore=None)", Sign.OWN_CALL),
        ("[mx.cpu(0), mx.gpu(0)]", Sign.SPREAD),
        ("[mx.cpu(0)]", Sign.NONE),
    ],
)
def test_code(code, signs):
    assert signs_of([], ast.walk(ast.parse(code))) == signs
