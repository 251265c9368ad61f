"""Says what is in a picture, with a pretrained model of timm's.

python examples/classify.py photo.jpg --model resnet50.a1_in1k
"""

import argparse

import tilewright
import timm
import torch
from PIL import Image, ImageOps

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("picture")
parser.add_argument("--model", default="resnet18.a1_in1k", help="one that knows ImageNet's classes")
args = parser.parse_args()

model = timm.create_model(args.model, pretrained=True).eval()
prepare = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
pixels = prepare(ImageOps.exif_transpose(Image.open(args.picture)).convert("RGB"))[None]

model.bfloat16().compile(backend="tilewright")
with torch.no_grad(), tilewright.record(perf=True) as record:
    logits = model(pixels.bfloat16())[0]

classes = timm.data.ImageNetInfo(timm.data.infer_imagenet_subset(model))
for share, index in zip(*logits.float().softmax(0).topk(5), strict=True):
    print(f"{share:6.1%}  {classes.index_to_description(int(index))}")
print(f"Modelled for a Wormhole, that takes {sum(record.modules.values()) / 1e6:.1f} ms.")
