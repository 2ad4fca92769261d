//! Plots, and pictures as input and output.
#![cfg(feature = "plot")]

use top_runtime::io::{self, Picture, Selection};

use crate::Folder;

fn picture(folder: &Folder, name: &str) -> io::Table {
    io::read(folder.0.path().join(name), &Selection::default()).unwrap()
}

#[test]
fn a_picture_is_written_back_in_fewer_colors() {
    let (folder, mut file) = (Folder::with(&[("x.csv", "1,2,3\n")]), Vec::new());
    let shape = Picture { width: 2, height: 2, alpha: Some(vec![255, 255, 0, 80]) };
    shape.write_png(&[250, 0, 0, 0, 0, 200, 252, 0, 0, 0, 2, 200], &mut file).unwrap();
    folder.write("in.png", file);
    folder.run("run quantize image=in.png k=2 --save recolored=out.png");
    let written = picture(&folder, "out.png");
    assert_eq!(written.picture, Some(shape));
    assert_eq!(written.values.into_f64(), [251.0, 0.0, 0.0, 0.0, 1.0, 200.0].repeat(2));
    folder
        .refuses("run quantize image=x.csv k=1 --save recolored=no.png", "a color for each pixel");
}

#[test]
fn clusters_are_drawn_with_their_centers_and_names_stay_text() {
    let folder = Folder::with(&[("x.csv", "<script>,b&c\n0,0\n1,0\n9,9\n")]);
    folder.run("run kmeans data=x.csv k=2 --plot x.svg");
    let svg = folder.read("x.svg");
    assert!(svg.contains("&lt;script&gt;") && svg.contains("b&amp;c") && !svg.contains("<script"));
    assert!(svg.contains("data by labels") && svg.contains("centers"));
    // Three points, two centers with their rims, and two keys.
    assert_eq!(svg.matches("<circle").count(), 9);

    folder.run("run kmeans data=x.csv k=2 --plot x.png");
    let drawn = picture(&folder, "x.png").values.widen();
    assert!(drawn.rows().any(|color| color == [0xee, 0x77, 0x33].map(f64::from)));
    folder.refuses("run kmeans data=x.csv k=2 --plot x.pdf", "must end in `.svg` or `.png`");
}

#[test]
fn scans_series_and_distances_have_plots() {
    let folder = Folder::with(&[
        ("a.csv", "0,0\n8,0\n0,4\n"),
        ("b.csv", "1,0\n9,0\n1,4\n"),
        ("w.txt", "a\nbb\n"),
    ]);
    for (command, parts) in [
        ("icp source=a.csv model=b.csv", ["before", "after pose"]),
        ("kmeans_restarts data=a.csv k=2 restarts=3", ["centers", "runs.cost"]),
        ("spelling words=w.txt dictionary=w.txt", ["in rising order", "distance"]),
    ] {
        folder.run(&format!("run {command} --plot x.svg"));
        assert!(parts.iter().all(|part| folder.read("x.svg").contains(part)), "{command}");
    }
}

#[test]
fn any_range_of_coordinates_is_drawn() {
    let folder = Folder::with(&[("same.top", "problem same(data: points) { return data; }")]);
    for rows in [
        "x,y\n",
        "5\n",
        "3,3\n3,3\n",
        "1e308,0\n-1e308,1\n",
        "0,5e-324\n0,0\n",
        "1e15,0\n1000000000000000.2,0\n",
    ] {
        folder.write("x.csv", rows);
        folder.run("run same.top data=x.csv --plot x.svg");
        assert!(folder.read("x.svg").trim_end().ends_with("</svg>"), "{rows}");
    }
}
