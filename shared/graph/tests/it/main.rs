mod broken;
mod languages;
mod pack;
mod syntax;
